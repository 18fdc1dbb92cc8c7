// SPDX-License-Identifier: MIT
// Mutexes, spin locks, read-write locks and semaphores.
#include "locks.hpp"

#include <semaphore.h>

#include <cerrno>

#include "../execution/trace.hpp"
#include "clocks.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

/// An owner is kept as its id plus one.
int own_mark() { return static_cast<int>(self->id) + 1; }
unsigned thread_of(int mark) { return mark == 0 ? nobody : static_cast<unsigned>(mark) - 1; }

int kind_of(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

int refusal(const volatile void* lock, Nanoseconds deadline) {
  record(self->spin.is_spinning() ? Role::routine : Role::notable, "fails to take", {lock});
  return deadline == at_once ? EBUSY : ETIMEDOUT;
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
  add_failure("unlocks", {lock});
  found_bug("NoMisuse", "a lock was unlocked by a thread that does not hold it");
}

int lock_spin(pthread_spinlock_t* lock, Nanoseconds deadline) {
  const auto holder = [](const volatile void* at) {
    return thread_of(*static_cast<const volatile int*>(at));
  };
  if (!await_free({"waits to lock", lock, deadline, false, holder}, [=] { return *lock == 0; })) {
    return refusal(lock, deadline);
  }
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
  if (!await_free({"waits to share", lock, deadline, false, writer_of}, is_free)) {
    return refusal(lock, deadline);
  }
  ++state.__readers;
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
  const bool taken = await_free({"waits to lock", lock, deadline, false, writer_of}, is_free);
  if (bars_readers) --state.__writers;
  if (!taken) return refusal(lock, deadline);
  state.__cur_writer = own_mark();
  self->acquire(sync_object(lock).released_by_readers);
  take(lock, "locks");
  return 0;
}

/// glibc keeps it in the low half of the first word.
int& count_of(sem_t* semaphore) { return *reinterpret_cast<int*>(semaphore); }

int wait_for_semaphore(sem_t* semaphore, Nanoseconds deadline) {
  if (!await_free({"waits for the semaphore", semaphore, deadline},
                  [=] { return count_of(semaphore) > 0; })) {
    errno = refusal(semaphore, deadline) == EBUSY ? EAGAIN : ETIMEDOUT;
    return -1;
  }
  --count_of(semaphore);
  take(semaphore, "takes from");
  return 0;
}

}  // namespace

SyncObject& step_to_unlock(const volatile void* lock) {
  scheduler.step({.cause = sync_object(lock).cause,
                  .publishes = true,
                  .preemptible = channel->plan.unlocks_matter});
  return use(lock);
}

Wait wait_for_mutex(pthread_mutex_t* mutex, Nanoseconds deadline) {
  const auto holder = [](const volatile void* at) {
    return thread_of(static_cast<const volatile pthread_mutex_t*>(at)->__data.__owner);
  };
  return {"waits to lock", mutex, deadline, false, holder};
}

bool is_unlocked(const pthread_mutex_t* mutex) { return mutex->__data.__owner == 0; }

void take_mutex(pthread_mutex_t* mutex) {
  mutex->__data.__owner = own_mark();
  mutex->__data.__count = 1;
  take(mutex, "locks");
}

int give_up_mutex(pthread_mutex_t* mutex) {
  SyncObject& object = use(mutex);
  if (mutex->__data.__owner != own_mark()) {
    if (kind_of(mutex) != PTHREAD_MUTEX_ERRORCHECK) found_foreign_unlock(mutex);
    return EPERM;
  }
  if (--mutex->__data.__count != 0) return 0;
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
  if (!await_free(wait_for_mutex(mutex, deadline), [=] { return is_unlocked(mutex); })) {
    return refusal(mutex, deadline);
  }
  take_mutex(mutex);
  return 0;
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
  step_to_unlock(mutex);
  return give_up_mutex(mutex);
}
REPLACE(int, pthread_mutex_init, pthread_mutex_t* mutex, const pthread_mutexattr_t* attributes) {
  if (const Entry entry{CALLER}) access(mutex, 1, Touch::write);
  return REAL(pthread_mutex_init)(mutex, attributes);
}
REPLACE(int, pthread_mutex_destroy, pthread_mutex_t* mutex) {
  ENTER_OR_FORWARD(pthread_mutex_destroy, mutex);
  access(mutex, 1, Touch::write);
  return is_unlocked(mutex) ? 0 : EBUSY;
}

REPLACE(int, pthread_rwlock_unlock, pthread_rwlock_t* lock) {
  ENTER_OR_FORWARD(pthread_rwlock_unlock, lock);
  SyncObject& object = step_to_unlock(lock);
  if (lock->__data.__cur_writer == own_mark()) {
    lock->__data.__cur_writer = 0;
    give_back(lock, object.released);
  } else {
    if (lock->__data.__readers-- == 0) found_foreign_unlock(lock);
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
  SyncObject& object = step_to_unlock(lock);
  if (*lock != own_mark()) found_foreign_unlock(lock);
  *lock = 0;
  give_back(lock, object.released);
  return 0;
}

REPLACE(int, sem_post, sem_t* semaphore) {
  ENTER_OR_FORWARD(sem_post, semaphore);
  scheduler.step({sync_object(semaphore).cause, static_cast<unsigned>(count_of(semaphore)), true});
  SyncObject& object = use(semaphore);
  self->release(object.released);
  scheduler.modify(*object.cause);
  record(Role::notable, "posts", {semaphore, nobody, ++count_of(semaphore)});
  return 0;
}
REPLACE(int, sem_getvalue, sem_t* semaphore, int* count) {
  ENTER_OR_FORWARD(sem_getvalue, semaphore, count);
  scheduler.step({sync_object(semaphore).cause, static_cast<unsigned>(count_of(semaphore))});
  scheduler.depend_on(*use(semaphore).cause);
  *count = count_of(semaphore);
  return 0;
}
REPLACE(int, sem_destroy, sem_t* semaphore) {
  ENTER_OR_FORWARD(sem_destroy, semaphore);
  access(semaphore, 1, Touch::write);
  return 0;
}

}  // namespace ctlpool::check
