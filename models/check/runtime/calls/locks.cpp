// SPDX-License-Identifier: MIT
// Mutexes, spin locks, read-write locks and semaphores.
#include "locks.hpp"

#include <semaphore.h>

#include <cerrno>

#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "clocks.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

/// An owner is kept as its id plus one.
int own_mark() { return static_cast<int>(self->id) + 1; }
unsigned thread_of(int mark) { return mark == 0 ? nobody : static_cast<unsigned>(mark) - 1; }

int kind_of(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

/// A robust mutex keeps this where glibc has its futex.
enum Health : std::uint8_t { sound, inconsistent, not_recoverable };

/// Null unless the mutex is robust, and held.
Thread* mortal_owner(const pthread_mutex_t* mutex) {
  constexpr int robust = 16;
  const auto& state = mutex->__data;
  if (state.__kind < 0 || (state.__kind & robust) == 0 || state.__owner == 0) return nullptr;
  return scheduler.threads()[thread_of(state.__owner)];
}

void take(const volatile void* lock, const char* action) {
  SyncObject& object = use(lock);
  self->acquire(object.released);
  scheduler.modify(*object.cause);
  record(Role::routine, action, {lock});
}

void give_back(const volatile void* lock, VectorClock& into) {
  self->release(into);
  scheduler.modify(*sync_object(lock).cause);
  record(Role::routine, "unlocks", {lock});
}

[[noreturn]] void found_foreign_unlock(const volatile void* lock) {
  found_misuse(lock, "unlocks", "a lock was unlocked by a thread that does not hold it");
}

template <class Mark>
int destroy(const volatile void* lock, Mark& mark, bool (*is_held)(const volatile void*)) {
  step_to_destroy(lock);
  require_undestroyed(lock, mark);
  if (is_held(lock)) found_misuse(lock, "destroys", "a lock was destroyed while it was held");
  mark = static_cast<Mark>(destroyed);
  return 0;
}

int lock_spin(pthread_spinlock_t* lock, Nanoseconds deadline) {
  const auto holder = [](const volatile void* at) {
    return thread_of(*static_cast<const volatile int*>(at));
  };
  const auto is_free = [=] { return *lock == 0 || *lock == destroyed; };
  if (const int error = await_free({"waits to lock", lock, deadline, false, holder}, is_free))
    return error;
  require_undestroyed(lock, *lock);
  *lock = own_mark();
  take(lock, "locks");
  return 0;
}

unsigned writer_of(const volatile void* lock) {
  return thread_of(static_cast<const volatile pthread_rwlock_t*>(lock)->__data.__cur_writer);
}

int lock_to_read(pthread_rwlock_t* lock, Nanoseconds deadline) {
  auto& state = lock->__data;
  if (state.__cur_writer == own_mark() && deadline != at_once) return EDEADLK;
  const bool writers_first = state.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
  const auto is_free = [&] {
    return state.__cur_writer == 0 && !(writers_first && state.__writers != 0);
  };
  if (const int error = await_free({"waits to share", lock, deadline, false, writer_of}, is_free))
    return error;
  require_undestroyed(lock, state.__flags);
  ++state.__readers;
  self->read_locks.push_back(lock);
  take(lock, "shares");
  return 0;
}

int lock_to_write(pthread_rwlock_t* lock, Nanoseconds deadline) {
  auto& state = lock->__data;
  if (state.__cur_writer == own_mark() && deadline != at_once) return EDEADLK;
  const bool bars_readers =
      state.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP && deadline != at_once;
  if (bars_readers) {
    scheduler.step({.cause = sync_object(lock).cause});
    scheduler.modify(*use(lock).cause);
    ++state.__writers;
  }
  const auto is_free = [&] { return state.__cur_writer == 0 && state.__readers == 0; };
  const int error = await_free({"waits to lock", lock, deadline, false, writer_of}, is_free);
  if (bars_readers) --state.__writers;
  if (error != 0) return error;
  require_undestroyed(lock, state.__flags);
  state.__cur_writer = own_mark();
  self->acquire(sync_object(lock).released_by_readers);
  take(lock, "locks");
  return 0;
}

/// glibc keeps it in the low half of the first word.
int& count_of(sem_t* semaphore) { return *reinterpret_cast<int*>(semaphore); }
/// And in the high half its waiters, which the runtime does not count there.
int& mark_of(sem_t* semaphore) { return (&count_of(semaphore))[1]; }

SyncObject& use_semaphore(sem_t* semaphore) {
  SyncObject& object = use(semaphore);
  require_undestroyed(semaphore, mark_of(semaphore));
  return object;
}

int wait_for_semaphore(sem_t* semaphore, Nanoseconds deadline) {
  if (deadline == invalid_time) return with_errno(EINVAL);
  step_for_signals();
  const Wait wait{
      .what = "waits for the semaphore",
      .object = semaphore,
      .deadline = deadline,
      .on_signal = deadline == never ? OnSignal::fails_unless_restarted : OnSignal::fails,
      .is_cancellation_point = true};
  const int error =
      await_free(wait, [=] { return count_of(semaphore) > 0 || mark_of(semaphore) == destroyed; });
  use_semaphore(semaphore);
  if (error != 0) return with_errno(error == EBUSY ? EAGAIN : error);
  --count_of(semaphore);
  take(semaphore, "takes from");
  return 0;
}

}  // namespace

void found_misuse(const volatile void* object, const char* action, const char* what) {
  add_failure(action, {object});
  found_bug("NoMisuse", "%s", what);
}

// A use that nothing orders before it is a race, so only under --allow-races does the moment
// matter.
void step_to_destroy(const volatile void* object) {
  if (!scheduler.is_alone()) {
    Cause& cause = *sync_object(object).cause;
    scheduler.step({.cause = &cause, .preemptible = channel->plan.rules.allow_races});
    scheduler.modify(cause);
  }
  for (const Thread* const thread : scheduler.live_threads()) {
    if (thread->wait == nullptr || thread->wait->object != object) continue;
    if (thread->wait->queue == nullptr && thread->wait->on_signal == OnSignal::is_put_off) continue;
    add_failure("destroys", {object});
    found_bug("NoMisuse", "a lock or a condition was destroyed while thread %u waits for it",
              thread->id);
  }
  access(object, 1, Touch::write);
}

SyncObject& step_to_unlock(const volatile void* lock, bool is_sole_holder) {
  scheduler.step({.cause = sync_object(lock).cause,
                  .publishes = true,
                  .preemptible = channel->plan.unlocks_matter,
                  .ends_holds = is_sole_holder ? hold_of(lock) : std::uint8_t{0}});
  return use(lock);
}

Wait wait_for_mutex(pthread_mutex_t* mutex, Nanoseconds deadline) {
  const auto holder = [](const volatile void* at) {
    return thread_of(static_cast<const volatile pthread_mutex_t*>(at)->__data.__owner);
  };
  return {"waits to lock", mutex, deadline, false, holder};
}

bool holds_mutex(const pthread_mutex_t* mutex) { return mutex->__data.__owner == own_mark(); }

bool is_unlocked(const pthread_mutex_t* mutex) {
  const Thread* const owner = mortal_owner(mutex);
  return mutex->__data.__owner == 0 || (owner != nullptr && owner->finished);
}

int take_mutex(pthread_mutex_t* mutex) {
  auto& state = mutex->__data;
  require_undestroyed(mutex, state.__kind);
  if (state.__lock == not_recoverable) return ENOTRECOVERABLE;
  const Thread* const dead_owner = mortal_owner(mutex);
  if (dead_owner != nullptr) {
    self->acquire(dead_owner->clock);
    state.__lock = inconsistent;
  }
  state.__owner = own_mark();
  state.__count = 1;
  take(mutex, "locks");
  if (mortal_owner(mutex) != nullptr) self->robust_mutexes.push_back(sync_object(mutex).cause);
  return dead_owner != nullptr ? EOWNERDEAD : 0;
}

int give_up_mutex(pthread_mutex_t* mutex) {
  SyncObject& object = use(mutex);
  require_undestroyed(mutex, mutex->__data.__kind);
  if (mutex->__data.__owner != own_mark()) {
    if (kind_of(mutex) != PTHREAD_MUTEX_ERRORCHECK && mortal_owner(mutex) == nullptr)
      found_foreign_unlock(mutex);
    return EPERM;
  }
  if (--mutex->__data.__count != 0) return 0;
  if (mortal_owner(mutex) != nullptr) {
    List<Cause*>& held = self->robust_mutexes;
    held.erase(std::find(held.begin(), held.end(), object.cause));
  }
  if (mutex->__data.__lock == inconsistent) mutex->__data.__lock = not_recoverable;
  mutex->__data.__owner = 0;
  give_back(mutex, object.released);
  return 0;
}

int lock_mutex(pthread_mutex_t* mutex, Nanoseconds deadline) {
  use(mutex);
  if (mutex->__data.__owner == own_mark()) {
    if (kind_of(mutex) == PTHREAD_MUTEX_ERRORCHECK && deadline != at_once) return EDEADLK;
    if (kind_of(mutex) == PTHREAD_MUTEX_RECURSIVE) {
      ++mutex->__data.__count;
      return 0;
    }
  }
  const int error = await_free(wait_for_mutex(mutex, deadline), [=] { return is_unlocked(mutex); });
  return error != 0 ? error : take_mutex(mutex);
}

/// The four ways to take a lock: for however long it takes, at once, and by either kind of
/// deadline.
// NOLINTBEGIN(bugprone-macro-parentheses): Lock is a type.
#define TAKING(Lock, function, plain, trying, timed, clocked)                \
  REPLACE(int, plain, Lock* lock) {                                          \
    ENTER_OR_FORWARD(plain, lock);                                           \
    return function(lock, never);                                            \
  }                                                                          \
  REPLACE(int, trying, Lock* lock) {                                         \
    ENTER_OR_FORWARD(trying, lock);                                          \
    return function(lock, at_once);                                          \
  }                                                                          \
  REPLACE(int, timed, Lock* lock, const timespec* time) {                    \
    ENTER_OR_FORWARD(timed, lock, time);                                     \
    return function(lock, deadline_of(time, CLOCK_REALTIME));                \
  }                                                                          \
  REPLACE(int, clocked, Lock* lock, clockid_t clock, const timespec* time) { \
    ENTER_OR_FORWARD(clocked, lock, clock, time);                            \
    return function(lock, deadline_of(time, clock));                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
TAKING(pthread_mutex_t, lock_mutex, pthread_mutex_lock, pthread_mutex_trylock,
       pthread_mutex_timedlock, pthread_mutex_clocklock)
TAKING(pthread_rwlock_t, lock_to_read, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock,
       pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
TAKING(pthread_rwlock_t, lock_to_write, pthread_rwlock_wrlock, pthread_rwlock_trywrlock,
       pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)
TAKING(sem_t, wait_for_semaphore, sem_wait, sem_trywait, sem_timedwait, sem_clockwait)

REPLACE(int, pthread_mutex_unlock, pthread_mutex_t* mutex) {
  ENTER_OR_FORWARD(pthread_mutex_unlock, mutex);
  step_to_unlock(mutex, holds_mutex(mutex));
  return give_up_mutex(mutex);
}
REPLACE(int, pthread_mutex_init, pthread_mutex_t* mutex, const pthread_mutexattr_t* attributes) {
  if (const Entry entry{CALLER}) access(mutex, 1, Touch::write);
  return REAL(pthread_mutex_init)(mutex, attributes);
}
REPLACE(int, pthread_mutex_destroy, pthread_mutex_t* mutex) {
  ENTER_OR_FORWARD(pthread_mutex_destroy, mutex);
  return destroy(mutex, mutex->__data.__kind, [](const volatile void* at) {
    return !is_unlocked(static_cast<const pthread_mutex_t*>(const_cast<const void*>(at)));
  });
}
REPLACE(int, pthread_mutex_consistent, pthread_mutex_t* mutex) {
  ENTER_OR_FORWARD(pthread_mutex_consistent, mutex);
  if (mutex->__data.__lock != inconsistent || mutex->__data.__owner != own_mark()) return EINVAL;
  mutex->__data.__lock = sound;
  return 0;
}

REPLACE(int, pthread_rwlock_init, pthread_rwlock_t* lock, const pthread_rwlockattr_t* attributes) {
  if (const Entry entry{CALLER}) access(lock, 1, Touch::write);
  return REAL(pthread_rwlock_init)(lock, attributes);
}
REPLACE(int, pthread_rwlock_destroy, pthread_rwlock_t* lock) {
  ENTER_OR_FORWARD(pthread_rwlock_destroy, lock);
  return destroy(lock, lock->__data.__flags, [](const volatile void* at) {
    return writer_of(at) != nobody ||
           static_cast<const volatile pthread_rwlock_t*>(at)->__data.__readers != 0;
  });
}
REPLACE(int, pthread_rwlock_unlock, pthread_rwlock_t* lock) {
  ENTER_OR_FORWARD(pthread_rwlock_unlock, lock);
  SyncObject& object = step_to_unlock(lock, writer_of(lock) == self->id);
  if (lock->__data.__cur_writer == own_mark()) {
    lock->__data.__cur_writer = 0;
    give_back(lock, object.released);
  } else {
    auto* const held = std::find(self->read_locks.begin(), self->read_locks.end(), lock);
    if (held == self->read_locks.end()) found_foreign_unlock(lock);
    self->read_locks.erase(held);
    --lock->__data.__readers;
    give_back(lock, object.released_by_readers);
  }
  return 0;
}

REPLACE(int, pthread_spin_init, pthread_spinlock_t* lock, int shared) {
  ENTER_OR_FORWARD(pthread_spin_init, lock, shared);
  access(lock, 1, Touch::write);
  *lock = 0;
  return 0;
}
REPLACE(int, pthread_spin_destroy, pthread_spinlock_t* lock) {
  ENTER_OR_FORWARD(pthread_spin_destroy, lock);
  return destroy(lock, *const_cast<int*>(lock), [](const volatile void* at) {
    return *static_cast<const volatile int*>(at) != 0;
  });
}
REPLACE(int, pthread_spin_lock, pthread_spinlock_t* lock) {
  ENTER_OR_FORWARD(pthread_spin_lock, lock);
  return lock_spin(lock, never);
}
REPLACE(int, pthread_spin_trylock, pthread_spinlock_t* lock) {
  ENTER_OR_FORWARD(pthread_spin_trylock, lock);
  return lock_spin(lock, at_once);
}
REPLACE(int, pthread_spin_unlock, pthread_spinlock_t* lock) {
  ENTER_OR_FORWARD(pthread_spin_unlock, lock);
  SyncObject& object = step_to_unlock(lock, *lock == own_mark());
  if (*lock != own_mark()) found_foreign_unlock(lock);
  *lock = 0;
  give_back(lock, object.released);
  return 0;
}

REPLACE(int, sem_post, sem_t* semaphore) {
  ENTER_OR_FORWARD(sem_post, semaphore);
  scheduler.step({sync_object(semaphore).cause, static_cast<unsigned>(count_of(semaphore)), true});
  SyncObject& object = use_semaphore(semaphore);
  self->release(object.released);
  scheduler.modify(*object.cause);
  record(Role::notable, "posts", {semaphore, nobody, ++count_of(semaphore)});
  return 0;
}
REPLACE(int, sem_getvalue, sem_t* semaphore, int* count) {
  ENTER_OR_FORWARD(sem_getvalue, semaphore, count);
  scheduler.step({sync_object(semaphore).cause, static_cast<unsigned>(count_of(semaphore))});
  scheduler.depend_on(*use_semaphore(semaphore).cause);
  *count = count_of(semaphore);
  return 0;
}
REPLACE(int, sem_destroy, sem_t* semaphore) {
  ENTER_OR_FORWARD(sem_destroy, semaphore);
  return destroy(semaphore, mark_of(semaphore), [](const volatile void*) { return false; });
}
REPLACE(int, sem_init, sem_t* semaphore, int is_shared, unsigned count) {
  if (const Entry entry{CALLER}) access(semaphore, 1, Touch::write);
  return REAL(sem_init)(semaphore, is_shared, count);
}

}  // namespace ctlpool::check
