// SPDX-License-Identifier: MIT
// Threads that take turns on one of the kernel's, so that a switch costs no system call and all of
// a thread's state is in memory.
//
// Each is born a real thread, so that glibc gives it a control block and thread_locals. That then
// saves its registers and sleeps for good, and the main thread takes them up.
#pragma once

#include <pthread.h>

#include <cstddef>

#include "../channel.hpp"

namespace ctlpool::check {

struct Context {
  Address stack_pointer = 0;
  Address thread_pointer = 0;
};

struct Fiber {
  Context context;
  pthread_t handle;
  pid_t system_id;
  void* (*routine)(void*);
  void* argument;
  Address stack_top;
  const void* image;  ///< Of its stack and its control block, as they were at its birth.
};

/// Whether this process runs one execution after another, on fibers.
inline constinit bool is_resident = false;

[[nodiscard]] bool can_run_fibers();
/// Null if the system refuses.
[[nodiscard]] Fiber* make_fiber(Address stack_bottom, std::size_t size);
/// Returns where `routine` begins. A fiber that has ended may begin again.
[[nodiscard]] Context begin_fiber(Fiber& fiber, void* (*routine)(void*), void* argument);

void switch_context(Context& from, const Context& to) __asm__("ctlpool_switch_context");
/// Saves the caller in `from`. `function` must not return.
void call_on_stack(Context& from, Address top, void (*function)()) __asm__("ctlpool_call_on_stack");

}  // namespace ctlpool::check
