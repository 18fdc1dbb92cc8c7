// SPDX-License-Identifier: MIT
// Code that was not compiled for the checker. Its atomics may order two accesses that seem to race.
#pragma once

#include "thread.hpp"

namespace ctlpool::check {

/// In a trace, the next instruction of a prebuilt library then faults.
void watch_prebuilt_code();
/// Whether that is why `address` has faulted. If so, the thread can go on.
[[nodiscard]] bool enter_prebuilt_code(Address address);
/// A locked instruction outside the compiler's view may take a lock that a plain store gave up.
void note_unseen_lock(Address object);

/// What may have handed on that epoch of that thread to another, or null.
[[nodiscard]] const char* unseen_order_after(unsigned thread, unsigned epoch);

}  // namespace ctlpool::check
