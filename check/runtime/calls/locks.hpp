// SPDX-License-Identifier: MIT
// What the blocking calls have in common. Each keeps its state in the program's own object, so a
// static initialiser or a constructor resets it.
#pragma once

#include <pthread.h>

#include "../execution/scheduler.hpp"
#include "../execution/shadow.hpp"

namespace ctlpool::check {

/// A deadline that has always passed: the call does not wait.
inline constexpr Nanoseconds at_once = -1;

/// Checks that the object is alive, and that its creation is ordered before this use.
inline SyncObject& use(const volatile void* object) {
  access(object, 1, Touch::atomic_read);
  return sync_object(object);
}

/// The step that takes `wait.object` if `is_free()` by `wait.deadline`. False if it was not.
template <class IsFree>
bool await_free(Wait wait, const IsFree& is_free) {
  const Operation operation{.cause = sync_object(wait.object).cause, .finds = is_free()};
  if (wait.deadline != never) channel->result.unlocks_matter = true;
  wait.deadline == at_once ? scheduler.step(operation)
                           : (void)scheduler.await(operation, wait, is_free);
  scheduler.depend_on(*use(wait.object).cause);
  return is_free();
}

/// The step before a lock is given up. Only a thread that tries locks can tell it from the last.
SyncObject& step_to_unlock(const volatile void* lock);

[[nodiscard]] Wait wait_for_mutex(pthread_mutex_t* mutex, Nanoseconds deadline);
[[nodiscard]] bool is_unlocked(const pthread_mutex_t* mutex);
/// These two are no steps of their own.
void take_mutex(pthread_mutex_t* mutex);
int give_up_mutex(pthread_mutex_t* mutex);
/// Returns 0 or an errno value.
int lock_mutex(pthread_mutex_t* mutex, Nanoseconds deadline);

}  // namespace ctlpool::check
