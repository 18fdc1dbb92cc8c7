// SPDX-License-Identifier: MIT
// Waits that another thread's call ends: condition variables, barriers and futexes. The standard
// library builds atomic waits, latches, semaphores and futures on the last.
#include "notifications.hpp"

#include <linux/futex.h>

#include <cerrno>
#include <climits>

#include "../execution/atomics.hpp"
#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "clocks.hpp"
#include "locks.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

void end_wait_of(Thread& waiter) {
  lead_in_graph(waiter);
  waiter.told_time = self->time;
  Wait& wait = *waiter.wait;
  wait.deadline = never;
  wait.may_end_spuriously = false;
  wait.is_cancellation_point = false;
  if (const Wait* const next = wait.once_notified) {
    wait.what = next->what;
    wait.object = next->object;
    wait.holder = next->holder;
  }
}

/// Wakes any `most` of the waiters, and returns how many there were to wake.
template <class Each>
unsigned wake(const volatile void* queue, unsigned most, const Each& each) {
  Cause& cause = *sync_object(queue).cause;
  const Indivisible with_its_choices(cause, most < scheduler.waiters_in(queue));
  const unsigned woken = scheduler.wake(queue, most, [&](Thread& waiter) {
    end_wait_of(waiter);
    each(waiter);
    record(Role::notify, "notifies", {queue, waiter.id});
  });
  if (woken == 0 && !self->spin.is_spinning())
    record(Role::lost_notify, "notifies nobody on", {queue});
  woken != 0 ? scheduler.modify(cause) : scheduler.depend_on(cause);
  return woken;
}

void take_what_was_told() {
  self->acquire(self->told);
  self->time = std::max(self->time, self->told_time);
}

/// glibc's count of waits so far, which the runtime does not keep.
int& mark_of(pthread_cond_t* condition) { return *reinterpret_cast<int*>(condition); }

SyncObject& use_condition(pthread_cond_t* condition) {
  SyncObject& object = use(condition);
  require_undestroyed(condition, mark_of(condition));
  return object;
}

int notify(pthread_cond_t* condition, unsigned most) {
  scheduler.step({.cause = sync_object(condition).cause, .finds = scheduler.waiters_in(condition)});
  use_condition(condition);
  wake(condition, most, [](Thread&) {});
  return 0;
}

int wait_for_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, Nanoseconds deadline) {
  if (deadline == invalid_time) return EINVAL;
  Cause& cause = *sync_object(condition).cause;
  scheduler.step({.cause = &cause, .publishes = true});  // a notifier need not hold the mutex
  scheduler.modify(*use_condition(condition).cause);
  act_if_cancelled();
  const unsigned depth = std::exchange(mutex->__data.__count, 1U);
  {
    const Indivisible with_the_unlock(cause);
    if (is_in_graph) step_to_unlock(mutex, holds_mutex(mutex));
    if (const int error = give_up_mutex(mutex)) return error;
  }
  record(self->spin.is_spinning() ? Role::routine : Role::sleep, "waits on", {condition});

  const Wait relock = wait_for_mutex(mutex, never);
  Wait wait{"waits for a notification on", condition, deadline, true, nullptr, condition, &relock,
            sync_object(mutex).cause};
  wait.is_cancellation_point = true;
  // The bounded search takes the wake-up and the lock for one step.
  const Wake why = scheduler.await(
      {&cause}, wait, [&] { return wait.queue == nullptr && (is_in_graph || is_unlocked(mutex)); });
  take_what_was_told();
  if (why != Wake::met) {
    scheduler.modify(cause);
    self->just_resumed = true;
  }
  const int error = why == Wake::met && !is_in_graph ? take_mutex(mutex) : lock_mutex(mutex, never);
  mutex->__data.__count = depth;
  if (why != Wake::met) act_if_cancelled();
  // POSIX lets a wait that times out use up a notification.
  const bool is_late =
      why == Wake::met && deadline != never &&
      scheduler.is_held_up_until(deadline, "was notified, but runs only after its deadline");
  return error != 0 ? error : why == Wake::timed_out || is_late ? ETIMEDOUT : 0;
}

long wait_on_futex(const int* word, int expected, Nanoseconds deadline) {
  if (deadline == invalid_time) return -EINVAL;
  Cause& cause = *sync_object(word).cause;
  scheduler.step({.cause = &cause, .finds = static_cast<unsigned>(*word)});
  if (const Indivisible with_the_load(cause);
      load_newest({word, sizeof *word}) != static_cast<unsigned>(expected))
    return -EAGAIN;
  scheduler.modify(cause);
  record(self->spin.is_spinning() ? Role::routine : Role::sleep, "waits on",
         {word, nobody, expected});
  Wait wait{"waits for a notification on", word, deadline, true, nullptr, word};
  const Wake why = scheduler.await({&cause}, wait, [&] { return wait.queue == nullptr; });
  take_what_was_told();
  why == Wake::met ? scheduler.depend_on(cause) : scheduler.modify(cause);
  if (why == Wake::spurious && handle_signals() == Handled::interrupting) return -EINTR;
  return why == Wake::timed_out ? -ETIMEDOUT : 0;
}

}  // namespace

long futex(const int* word, int operation, int value, const timespec* time, unsigned bitset) {
  const int command = operation & FUTEX_CMD_MASK;
  const bool has_bitset = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  if (has_bitset && bitset != FUTEX_BITSET_MATCH_ANY) give_up("the checker has no futex bitsets");
  if (command == FUTEX_WAIT) return wait_on_futex(word, value, deadline_in(time));
  if (command == FUTEX_WAIT_BITSET) {
    const clockid_t clock =
        (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return wait_on_futex(word, value, deadline_of(time, clock));
  }
  if (command != FUTEX_WAKE && command != FUTEX_WAKE_BITSET) {
    give_up("the checker cannot control futex operation %d", command);
  }
  if (is_in_graph) fence_in_graph(true);  // as the kernel has, here and before its load
  scheduler.step({.cause = sync_object(word).cause, .finds = scheduler.waiters_in(word)});
  return wake(word, static_cast<unsigned>(value),
              [](Thread& waiter) { self->release(waiter.told); });
}

REPLACE(int, pthread_cond_wait, pthread_cond_t* condition, pthread_mutex_t* mutex) {
  ENTER_OR_FORWARD(pthread_cond_wait, condition, mutex);
  return wait_for_condition(condition, mutex, never);
}
REPLACE(int, pthread_cond_timedwait, pthread_cond_t* condition, pthread_mutex_t* mutex,
        const timespec* time) {
  ENTER_OR_FORWARD(pthread_cond_timedwait, condition, mutex, time);
  const bool is_monotonic = (condition->__data.__wrefs & 2) != 0;  // as pthread_cond_init left it
  return wait_for_condition(condition, mutex,
                            deadline_of(time, is_monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME));
}
REPLACE(int, pthread_cond_clockwait, pthread_cond_t* condition, pthread_mutex_t* mutex,
        clockid_t clock, const timespec* time) {
  ENTER_OR_FORWARD(pthread_cond_clockwait, condition, mutex, clock, time);
  return wait_for_condition(condition, mutex, deadline_of(time, clock));
}
REPLACE(int, pthread_cond_signal, pthread_cond_t* condition) {
  ENTER_OR_FORWARD(pthread_cond_signal, condition);
  return notify(condition, 1);
}
REPLACE(int, pthread_cond_broadcast, pthread_cond_t* condition) {
  ENTER_OR_FORWARD(pthread_cond_broadcast, condition);
  return notify(condition, UINT_MAX);
}
REPLACE(int, pthread_cond_init, pthread_cond_t* condition, const pthread_condattr_t* attributes) {
  if (const Entry entry{CALLER}) access(condition, 1, Touch::write);
  return REAL(pthread_cond_init)(condition, attributes);
}
REPLACE(int, pthread_cond_destroy, pthread_cond_t* condition) {
  ENTER_OR_FORWARD(pthread_cond_destroy, condition);
  step_to_destroy(condition);
  require_undestroyed(condition, std::exchange(mark_of(condition), destroyed));
  return 0;
}

REPLACE(int, pthread_barrier_init, pthread_barrier_t* barrier,
        const pthread_barrierattr_t* attributes, unsigned count) {
  ENTER_OR_FORWARD(pthread_barrier_init, barrier, attributes, count);
  access(barrier, 1, Touch::write);
  *reinterpret_cast<unsigned*>(barrier) = count;
  return count != 0 ? 0 : EINVAL;
}
REPLACE(int, pthread_barrier_destroy, pthread_barrier_t* barrier) {
  ENTER_OR_FORWARD(pthread_barrier_destroy, barrier);
  step_to_destroy(barrier);
  require_undestroyed(barrier, std::exchange(*reinterpret_cast<int*>(barrier), destroyed));
  return 0;
}
REPLACE(int, pthread_barrier_wait, pthread_barrier_t* barrier) {
  ENTER_OR_FORWARD(pthread_barrier_wait, barrier);
  scheduler.step({.cause = sync_object(barrier).cause, .publishes = true});
  SyncObject& object = use(barrier);
  require_undestroyed(barrier, *reinterpret_cast<int*>(barrier));
  self->release(object.released);
  scheduler.modify(*object.cause);
  if (scheduler.waiters_in(barrier) + 1 == *reinterpret_cast<unsigned*>(barrier)) {
    self->acquire(object.released);
    wake(barrier, UINT_MAX, [&](Thread& waiter) { waiter.told.join(object.released); });
    return PTHREAD_BARRIER_SERIAL_THREAD;
  }
  record(Role::sleep, "waits at", {barrier});
  Wait wait{.what = "waits at the barrier",
            .object = barrier,
            .queue = barrier,
            .on_signal = OnSignal::is_put_off};
  scheduler.await({object.cause}, wait, [&] { return wait.queue == nullptr; });
  take_what_was_told();
  scheduler.depend_on(*object.cause);
  return 0;
}

}  // namespace ctlpool::check
