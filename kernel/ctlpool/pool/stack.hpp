// SPDX-License-Identifier: MIT
// Work that nests too deeply gets an error before its stack overflows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>

#include "../base/errors.hpp"
#include "../core/os/compiler.hpp"

namespace ctlpool::detail {

[[noreturn]] CTLPOOL_RARE inline void raise_too_deep(std::size_t stack) {
  raise(
      std::length_error(joined({"ctlpool: tasks, groups or loops are nested too deeply: the "
                                "limit is a stack of ",
                                std::to_string(stack / 1024), " KiB"})));
}

/// Before the level after `depth`. The first few are the user's own to afford. It leaves an eighth
/// of the stack for one more level and for the throw, and passes a stack that it does not know,
/// such as a fiber's.
template <class Sync>
void require_stack(unsigned depth) {
  if (depth < 2) return;
  const auto [lowest, size] = Sync::stack_bounds();
  const std::size_t reserve = (std::min)(size / 2, std::max<std::size_t>(size / 8, 32768));
  if (Sync::stack_position() - lowest < reserve) raise_too_deep(size);
}

}  // namespace ctlpool::detail
