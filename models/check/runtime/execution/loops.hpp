// SPDX-License-Identifier: MIT
// In the graph search, a spin is a wait.
//
// A thread that comes back to a load with its locals as they were, and has changed nothing since,
// goes no further: the graphs in which that round read something else cover all that it could do.
// A loop that counts its rounds is followed for a few that read the same. The rest of them then
// read the same too, and are no events; if they do not end, the loop is taken for a wait.
#pragma once

#include <optional>

#include "atomics.hpp"
#include "thread.hpp"

namespace ctlpool::check {

/// Before a load or an update. Returns its value if it is to be no event. `operands` is their hash.
[[nodiscard]] std::optional<Bits> arrive_at_load(AtomicCell cell, std::uint64_t operands);
void note_loaded(Bits value, bool failed_spuriously);
/// After a spurious failure that other graphs cover.
void give_up_round();
/// The running thread has changed something.
void forget_loop();
/// Its next round may differ for no reason that its locals show.
void note_hidden_counter();
/// Of any kind, and to any memory: only that of another thread's stack matters.
void note_write_to_stack(Address start, std::size_t size);
[[nodiscard]] bool is_running_out_loop();

/// These are of a thread that has paused in a spin.
[[nodiscard]] bool would_leave_loop(const Thread& thread);
[[nodiscard]] bool may_count_rounds(const Thread& thread);

}  // namespace ctlpool::check
