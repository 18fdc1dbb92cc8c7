// SPDX-License-Identifier: MIT
// One execution after another in one process.
//
// All executions are alike up to their first choice or thread. A snapshot is taken there, and each
// that passes ends by going back to it. One that would change what a snapshot cannot restore is
// given up before it does, and the launcher forks for each from then on.
#pragma once

#include "../execution/arena.hpp"
#include "system_calls.hpp"

namespace ctlpool::check {

/// If the plan lets the process stay, it returns once for each execution.
void branch_here();
/// After an execution that passed. Returns only if the process is to exit.
void rest_and_go_back();

/// These do nothing in a process that does not stay.
void require_own_process();
void require_undoable(const SystemCall& call);
void close_on_going_back(int descriptor, bool is_open);
void unmap_on_going_back(Range range);
/// True if it has closed the memory to all use, where munmap() could not be undone.
[[nodiscard]] bool hide_until_going_back(Range range);

}  // namespace ctlpool::check
