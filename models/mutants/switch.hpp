// SPDX-License-Identifier: MIT
// Included ahead of the switched copy of the kernel, in which every mutant is behind is_planted().
#pragma once

#include <type_traits>

namespace ctlpool::mutants {

/// Whether the environment variable CTLPOOL_MUTANT holds this name.
bool is_chosen(const char* name) noexcept;

constexpr bool is_planted(const char* name) noexcept {
  return !std::is_constant_evaluated() && is_chosen(name);
}

}  // namespace ctlpool::mutants
