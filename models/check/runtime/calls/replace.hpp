// SPDX-License-Identifier: MIT
// How the runtime takes the place of a library function. It comes before libc and libstdc++ in the
// program's list of libraries, so their own calls through the symbol arrive here too.
#pragma once

#include <cerrno>
#include <type_traits>

#include "../execution/thread.hpp"
#include "../real.hpp"

namespace ctlpool::check {

/// For a call that returns 0, or else -1 and sets errno.
inline int with_errno(int error) {
  if (error == 0) return 0;
  errno = error;
  return -1;
}

}  // namespace ctlpool::check

/// The C++ name differs from the symbol, so that no system header's declaration has to be matched.
#define REPLACE_AS(symbol, type, name, ...)                                         \
  [[gnu::visibility("default")]] type replaced_##name(__VA_ARGS__) __asm__(symbol); \
  type replaced_##name(__VA_ARGS__)
#define REPLACE(type, name, ...) REPLACE_AS(#name, type, name, __VA_ARGS__)

#define CALLER __builtin_return_address(0)

/// Enters the runtime, or else hands the call to the system.
#define ENTER_OR_FORWARD(name, ...) \
  const Entry entry(CALLER);        \
  if (!entry) return REAL_AS(decltype(replaced_##name), #name)(__VA_ARGS__)
