// SPDX-License-Identifier: MIT
// The threads' stacks, which end with their threads.
#pragma once

#include "thread.hpp"

namespace ctlpool::check {

/// Of at least `size`, at an address that is the same in every run. Returns 0 or an errno value.
[[nodiscard]] int give_stack(Thread& thread, std::size_t size);
void give_own_stack(Thread& thread, void* stack, std::size_t size);
/// One for each stack that earlier executions needed.
void make_fibers();
/// Ends the execution if there is none on its stack.
[[nodiscard]] Fiber& fiber_for(const Thread& thread);
/// Lets the real thread of one that has ended exit.
void reap(Thread& thread);

[[nodiscard]] inline bool is_in_stacks(Address address) {
  return address - layout::stacks < layout::stacks_size;
}
/// For an access that is_in_stacks(), by a thread that does not have it on its own.
void note_borrowing(Address start, std::size_t size, const char* action);
/// As the running thread ends.
void end_stack();
/// Before that memory is freed.
void require_no_stack_in(Address start, std::size_t size);

}  // namespace ctlpool::check
