// SPDX-License-Identifier: MIT
// What the blocking calls have in common. Each keeps its state in the program's own object, so a
// static initialiser or a constructor resets it.
#pragma once

#include <pthread.h>

#include "../execution/scheduler.hpp"
#include "../execution/shadow.hpp"
#include "../execution/trace.hpp"
#include "clocks.hpp"

namespace ctlpool::check {

/// A deadline that has always passed: the call does not wait.
inline constexpr Nanoseconds at_once = -1;

/// Checks that the object is alive, and that its creation is ordered before this use.
inline SyncObject& use(const volatile void* object) {
  access(object, 1, Touch::atomic_read);
  return sync_object(object);
}

/// What destroying a lock leaves in it, until it is initialised again.
inline constexpr int destroyed = -0x2BADD00D;

[[noreturn]] void found_misuse(const volatile void* object, const char* action, const char* what);

/// `mark` is the field in which `object` would say so.
template <class Mark>
void require_undestroyed(const volatile void* object, Mark mark) {
  if (static_cast<int>(mark) == destroyed)
    found_misuse(object, "uses", "a lock or a condition was used after its destruction");
}

/// The step that takes `wait.object` if `is_free()` by `wait.deadline`. Returns 0 or an errno
/// value.
template <class IsFree>
int await_free(Wait wait, const IsFree& is_free) {
  const Operation operation{.cause = sync_object(wait.object).cause, .finds = is_free()};
  const Nanoseconds deadline = wait.deadline;
  if (deadline != never) channel->result.unlocks_matter = true;
  const bool is_interrupted = deadline < 0
                                  ? (scheduler.step(operation), false)
                                  : scheduler.await(operation, wait, is_free) == Wake::interrupted;
  scheduler.depend_on(*use(wait.object).cause);
  if (is_free()) return 0;
  if (is_interrupted) return EINTR;
  record(self->spin.is_spinning() ? Role::routine : Role::notable, "fails to take", {wait.object});
  return deadline == at_once ? EBUSY : deadline == invalid_time ? EINVAL : ETIMEDOUT;
}

/// The step before a lock is given up. Only a thread that tries locks can tell it from the last.
SyncObject& step_to_unlock(const volatile void* lock, bool is_sole_holder);

[[nodiscard]] Wait wait_for_mutex(pthread_mutex_t* mutex, Nanoseconds deadline);
[[nodiscard]] bool holds_mutex(const pthread_mutex_t* mutex);
[[nodiscard]] bool is_unlocked(const pthread_mutex_t* mutex);
/// These return 0 or an errno value. The first two are no steps of their own.
int take_mutex(pthread_mutex_t* mutex);
int give_up_mutex(pthread_mutex_t* mutex);
int lock_mutex(pthread_mutex_t* mutex, Nanoseconds deadline);

/// Before `object` is destroyed: no thread may be waiting for it.
void step_to_destroy(const volatile void* object);

}  // namespace ctlpool::check
