// SPDX-License-Identifier: MIT
#pragma once

#include "../channel.hpp"

namespace ctlpool::check {

/// Whether the program came through compiler.py, and not through the CMake target.
#ifdef CTLPOOL_CHECK_WRAPPERS
inline constexpr bool is_built_by_wrappers = true;
#else
inline constexpr bool is_built_by_wrappers = false;
#endif

/// Checks this program and exits with the verdict. It returns only in the process of an execution;
/// or with null, for a program that is to run as it would without the checker.
Channel* supervise(char** arguments);
/// For such a program that starts a thread after all.
[[noreturn]] void restart_as_threaded(char** arguments);

}  // namespace ctlpool::check
