// SPDX-License-Identifier: MIT
// Starting, ending and joining threads.
#include "threads.hpp"

#include <sys/single_threaded.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "../execution/signals.hpp"
#include "../execution/stacks.hpp"
#include "../execution/trace.hpp"
#include "../system/resident.hpp"
#include "clocks.hpp"
#include "locks.hpp"
#include "process.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

constinit pthread_key_t end_key = 0;

// Keys are destroyed after thread_local objects, in rounds. This one puts itself off to the last.
void on_key_destroyed(void* value) {
  if (++self->key_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
    return (void)pthread_setspecific(end_key, value);
  *self->in_program = false;
  self->pc = 0;
  scheduler.end_thread();
  self = nullptr;
}

void* run_thread(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  if (!is_resident) thread.baton.take();
  self = &thread;
  *thread.in_program = false;
  thread.has_begun = true;
  thread.stack_top = address_of(__builtin_frame_address(0));
  watch_for_thread_end();
  if (!is_resident) {
    channel->running_thread = thread.system_id = gettid();
    prepare_thread_for_crash();
    intercept_system_calls();
  }
  if (is_in_graph) begin_thread_in_graph();
  handle_signals();
  *thread.in_program = true;
  thread.returned = thread.routine(thread.argument);
  thread.may_be_cancelled = false;
  return nullptr;
}

void start_as_fiber(Thread& thread) {
  Fiber& fiber = fiber_for(thread);
  thread.handle = fiber.handle;
  thread.system_id = fiber.system_id;
  thread.in_program = self->in_program;
  thread.context = begin_fiber(fiber, run_thread, &thread);
  __libc_single_threaded = 0;
}

/// Returns 0 or an errno value.
int start(Thread& thread, const pthread_attr_t& asked) {
  void* stack = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&asked, &stack, &size);
  // glibc keeps the top, which is null unless the program has given a stack.
  if (address_of(stack) + size != 0) {
    require_own_process();
    give_own_stack(thread, stack, size);
  } else {
    pthread_attr_getstacksize(&asked, &size);
    if (const int error = give_stack(thread, size)) return error;
  }
  if (is_resident) return start_as_fiber(thread), 0;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int error = pthread_attr_setstack(&attributes, reinterpret_cast<void*>(thread.stack_bottom),
                                    thread.stack_size);
  if (error == 0) error = REAL(pthread_create)(&thread.handle, &attributes, run_thread, &thread);
  pthread_attr_destroy(&attributes);
  return error;
}

Thread& thread_with(pthread_t handle, const char* action, const char* done) {
  for (Thread* const thread : scheduler.threads()) {
    if (thread->handle == handle && !thread->joined && !thread->is_reaped) return *thread;
  }
  add_failure(action);
  found_bug("NoMisuse", "a thread that was never started, or is joined already, was %s", done);
}

int join(pthread_t handle, void** returned, Nanoseconds deadline) {
  Thread& thread = thread_with(handle, "joins", "joined");
  if (&thread == self) return EDEADLK;
  if (!thread.joinable || deadline == invalid_time) return EINVAL;
  Wait wait{.what = "waits to join",
            .deadline = deadline,
            .joins = thread.id,
            .is_cancellation_point = true};
  const Operation operation{.cause = &thread.ending, .preemptible = deadline != never};
  if (deadline != never) channel->result.unlocks_matter = true;
  deadline == at_once ? scheduler.step(operation)
                      : (void)scheduler.await(operation, wait, [&] { return thread.finished; });
  scheduler.depend_on(thread.ending);
  if (!thread.finished) return deadline == at_once ? EBUSY : ETIMEDOUT;
  if (thread.joined) {
    add_failure("joins", {.other = thread.id});
    found_bug("NoMisuse", "two threads joined one thread");
  }
  thread.joined = thread.is_released = true;
  if (thread.has_own_stack) reap(thread);
  self->acquire(thread.clock);
  record(Role::notable, "joins", {.other = thread.id});
  scheduler.note_joined();
  if (returned != nullptr) *returned = thread.returned;
  return 0;
}

int signal_thread(pthread_t handle, Signal signal) {
  if (!sees_system_calls()) give_up("the checker cannot control signals on this kernel");
  if (signal.number < 0 || signal.number > last_signal) return EINVAL;
  if (handle != self->handle) scheduler.step({.publishes = true});
  Thread& thread = thread_with(handle, "signals", "signalled");
  if (signal.number != 0 && !thread.finished) send_signal(&thread, signal);
  handle_signals();
  return 0;
}

}  // namespace

void watch_for_thread_end() {
  if (self->id == 0) {
    self->handle = pthread_self();
    pthread_key_create(&end_key, on_key_destroyed);
  }
  pthread_setspecific(end_key, self);
}

REPLACE(int, pthread_create, pthread_t* handle, const pthread_attr_t* asked,
        void* (*routine)(void*), void* argument) {
  if (channel == nullptr) before_unchecked_thread();
  ENTER_OR_FORWARD(pthread_create, handle, asked, routine, argument);
  scheduler.step_to_start_thread();
  if (scheduler.inject(scheduler.left.faults) != 0) {
    record(Role::notable, "cannot start a thread");
    return EAGAIN;
  }
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  if (asked == nullptr) asked = &defaults;
  std::size_t stack_size = 0;
  int detach_state = 0;
  pthread_attr_getstacksize(asked, &stack_size);
  pthread_attr_getdetachstate(asked, &detach_state);
  if (stack_size >= layout::heap_size) return EAGAIN;
  if (scheduler.threads().size() == 1) before_first_thread();

  Thread& thread = scheduler.add_thread();
  thread.routine = routine;
  thread.site = mix(thread.site, reinterpret_cast<Address>(routine));
  thread.argument = argument;
  thread.joinable = detach_state == PTHREAD_CREATE_JOINABLE;
  thread.affinity = self->affinity;
  thread.is_released = !thread.joinable;
  if (const int error = start(thread, *asked))
    give_up("the system refused thread %u: %s", thread.id, std::strerror(error));
  *handle = thread.handle;
  record(Role::notable, "starts", {.other = thread.id});
  return 0;
}

REPLACE(void, pthread_exit, void* returned) {
  if (self != nullptr) {
    self->returned = returned;
    self->may_be_cancelled = false;
  }
  REAL(pthread_exit)(returned);
}

REPLACE(int, pthread_detach, pthread_t handle) {
  ENTER_OR_FORWARD(pthread_detach, handle);
  Thread& thread = thread_with(handle, "detaches", "detached");
  thread.is_released = true;
  return std::exchange(thread.joinable, false) ? 0 : EINVAL;
}

REPLACE(int, pthread_kill, pthread_t handle, int signal) {
  ENTER_OR_FORWARD(pthread_kill, handle, signal);
  return signal_thread(handle, {signal, SI_TKILL, {}});
}
REPLACE(int, pthread_sigqueue, pthread_t handle, int signal, sigval value) {
  ENTER_OR_FORWARD(pthread_sigqueue, handle, signal, value);
  return signal_thread(handle, {signal, SI_QUEUE, value});
}

REPLACE(int, pthread_cancel, pthread_t handle) {
  ENTER_OR_FORWARD(pthread_cancel, handle);
  scheduler.step({.publishes = true});
  cancel_thread(thread_with(handle, "cancels", "cancelled"));
  handle_signals();
  return 0;
}
REPLACE(void, pthread_testcancel, void) {
  ENTER_OR_FORWARD(pthread_testcancel, );
  scheduler.step({.cause = &self->ending});
  scheduler.note_reading(self->ending);
  act_if_cancelled();
}
REPLACE(int, pthread_setcancelstate, int state, int* old) {
  ENTER_OR_FORWARD(pthread_setcancelstate, state, old);
  if (state != PTHREAD_CANCEL_ENABLE && state != PTHREAD_CANCEL_DISABLE) return EINVAL;
  const bool was = std::exchange(self->may_be_cancelled, state == PTHREAD_CANCEL_ENABLE);
  if (old != nullptr) *old = was ? PTHREAD_CANCEL_ENABLE : PTHREAD_CANCEL_DISABLE;
  handle_signals();
  return 0;
}
REPLACE(int, pthread_setcanceltype, int type, int* old) {
  ENTER_OR_FORWARD(pthread_setcanceltype, type, old);
  if (type != PTHREAD_CANCEL_DEFERRED && type != PTHREAD_CANCEL_ASYNCHRONOUS) return EINVAL;
  const bool was = std::exchange(self->cancels_at_once, type == PTHREAD_CANCEL_ASYNCHRONOUS);
  if (old != nullptr) *old = was ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED;
  handle_signals();
  return 0;
}

REPLACE(int, pthread_join, pthread_t handle, void** returned) {
  ENTER_OR_FORWARD(pthread_join, handle, returned);
  return join(handle, returned, never);
}
REPLACE(int, pthread_tryjoin_np, pthread_t handle, void** returned) {
  ENTER_OR_FORWARD(pthread_tryjoin_np, handle, returned);
  return join(handle, returned, at_once);
}
REPLACE(int, pthread_timedjoin_np, pthread_t handle, void** returned, const timespec* time) {
  ENTER_OR_FORWARD(pthread_timedjoin_np, handle, returned, time);
  return join(handle, returned, deadline_of(time, CLOCK_REALTIME));
}
REPLACE(int, pthread_clockjoin_np, pthread_t handle, void** returned, clockid_t clock,
        const timespec* time) {
  ENTER_OR_FORWARD(pthread_clockjoin_np, handle, returned, clock, time);
  return join(handle, returned, deadline_of(time, clock));
}

}  // namespace ctlpool::check
