// SPDX-License-Identifier: MIT
// What the program's undefined symbols say about it.
#pragma once

#include <set>
#include <string>

namespace ctlpool::check {

[[nodiscard]] bool may_start_threads();
/// Throws std::runtime_error if it has a call that the checker would get wrong.
void require_modelled_openmp();
/// The C library's functions that it may call, and that may touch shared memory unseen.
[[nodiscard]] std::set<std::string> unmodelled_calls();

}  // namespace ctlpool::check
