// SPDX-License-Identifier: MIT
// Starting, ending and joining threads.
#include "threads.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "../execution/trace.hpp"
#include "clocks.hpp"
#include "locks.hpp"
#include "process.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

constinit pthread_key_t end_key = 0;
constinit Address next_stack = layout::stacks;

// Keys are destroyed after thread_local objects, in rounds. This one puts itself off to the last.
void on_key_destroyed(void* value) {
  if (++self->key_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
    return (void)pthread_setspecific(end_key, value);
  const Entry entry(nullptr);
  scheduler.end_thread();
}

void* run_thread(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  thread.baton.take();
  self = &thread;
  {
    const Entry entry(nullptr);
    thread.system_id = gettid();
    thread.stack_top = address_of(__builtin_frame_address(0));
    channel->running_thread = thread.system_id;
    watch_for_thread_end();
    prepare_thread_for_crash();
  }
  return thread.returned = thread.routine(thread.argument);
}

/// At an address that is the same in every run, with a gap below it for a guard.
int give_stack(Thread& thread, pthread_attr_t& attributes, std::size_t asked) {
  constexpr std::size_t margin = std::size_t{128} * 1024;  // for the runtime's own frames
  const std::size_t size = (asked / margin + 2) * margin;
  thread.stack_bottom = next_stack + margin;
  next_stack = thread.stack_bottom + size;
  void* const stack =
      mmap(reinterpret_cast<void*>(thread.stack_bottom), size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_FIXED_NOREPLACE, -1, 0);
  return stack == MAP_FAILED ? errno : pthread_attr_setstack(&attributes, stack, size);
}

Thread& thread_with(pthread_t handle, const char* action) {
  for (Thread* const thread : scheduler.threads()) {
    if (thread->handle == handle && !thread->joined) return *thread;
  }
  add_failure(action);
  found_bug("NoMisuse",
            "a thread that was never started, or is joined already, was joined or detached");
}

int join(pthread_t handle, void** returned, Nanoseconds deadline) {
  Thread& thread = thread_with(handle, "joins");
  if (&thread == self) return EDEADLK;
  if (!std::exchange(thread.joinable, false)) return EINVAL;
  Wait wait{.what = "waits to join", .deadline = deadline, .joins = thread.id};
  const Operation operation{.cause = &thread.ending, .preemptible = deadline != never};
  if (deadline != never) channel->result.unlocks_matter = true;
  deadline == at_once ? scheduler.step(operation)
                      : (void)scheduler.await(operation, wait, [&] { return thread.finished; });
  scheduler.depend_on(thread.ending);
  if (!thread.finished) {
    thread.joinable = true;
    return deadline == at_once ? EBUSY : ETIMEDOUT;
  }
  thread.joined = true;
  self->acquire(thread.clock);
  record(Role::notable, "joins", {.other = thread.id});
  scheduler.note_joined();
  if (returned != nullptr) *returned = thread.returned;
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
  if (!is_supervising() && channel == nullptr) refuse_early_thread();
  ENTER_OR_FORWARD(pthread_create, handle, asked, routine, argument);
  scheduler.step({.finds = scheduler.threads().size(), .publishes = true, .preemptible = false});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t stack_size = 0;
  int detach_state = 0;
  pthread_attr_getstacksize(asked != nullptr ? asked : &attributes, &stack_size);
  pthread_attr_getdetachstate(asked != nullptr ? asked : &attributes, &detach_state);
  if (stack_size >= layout::heap_size) return EAGAIN;

  Thread& thread = scheduler.add_thread();
  thread.routine = routine;
  thread.site = mix(thread.site, reinterpret_cast<Address>(routine));
  thread.argument = argument;
  thread.joinable = detach_state == PTHREAD_CREATE_JOINABLE;
  thread.affinity = self->affinity;
  int error = give_stack(thread, attributes, stack_size);
  if (error == 0) error = REAL(pthread_create)(&thread.handle, &attributes, run_thread, &thread);
  if (error != 0) give_up("the system refused thread %u: %s", thread.id, std::strerror(error));
  pthread_attr_destroy(&attributes);
  *handle = thread.handle;
  record(Role::notable, "starts", {.other = thread.id});
  return 0;
}

REPLACE(void, pthread_exit, void* returned) {
  if (self != nullptr) self->returned = returned;
  REAL(pthread_exit)(returned);
}

REPLACE(int, pthread_detach, pthread_t handle) {
  ENTER_OR_FORWARD(pthread_detach, handle);
  return std::exchange(thread_with(handle, "detaches").joinable, false) ? 0 : EINVAL;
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
