// SPDX-License-Identifier: MIT
// Mutexes, conditions, gates, threads and the clock.
//
// An operation that can only enable others (unlock, start, open) or that nothing can undo once it
// is enabled (join, a wait at a gate) offers no switch: doing it first or last changes nothing.
#include <cerrno>

#include "execution.hpp"

namespace ctlpool::model {
namespace detail {
namespace {

void take(Object& mutex, Site site) {
  ObjectState& state = execution.use(mutex, site);
  state.thread = execution.running;
  ++execution.self().locks_held;
  relacy::acquire(mutex.slot());
  execution.depend_on(state);
  execution.touch({.writes = state.bit});
  for (unsigned thread = 0; thread < execution.fiber_count; ++thread) {
    const Fiber& fiber = execution.fibers[thread];
    const bool needs_a_mutex = fiber.need == Need::mutex || fiber.need == Need::notification;
    if (needs_a_mutex && fiber.target == mutex.slot()) execution.segment.note_blocking_others();
  }
}

void give_up(Object& mutex, Site site) {
  ObjectState& state = execution.use(mutex, site);
  expect(state.thread == execution.running,
         "a mutex was unlocked by a thread that does not hold it", site);
  state.thread = no_thread;
  --execution.self().locks_held;
  relacy::release(mutex.slot());
  execution.modify(state);
}

bool is_due(TimePoint deadline) {
  return deadline != TimePoint::max() && execution.read_clock() >= deadline;
}

/// Settles why the running thread's wait has ended, and moves the clock if it has timed out.
const char* end_wait(Fiber& fiber) {
  if (is_due(fiber.deadline)) return "times out";
  constexpr unsigned wakes = 0;
  constexpr unsigned times_out = 1;
  const bool may_wake = fiber.notified || execution.left.spurious != 0;
  const unsigned options =
      (may_wake ? 1U << wakes : 0) | (execution.may_time_out(fiber) ? 1U << times_out : 0);
  if (execution.choose(options) == times_out) {
    --execution.left.timeouts;
    execution.set_clock(fiber.deadline);
    return "times out";
  }
  if (fiber.notified) return "wakes";
  --execution.left.spurious;
  return "wakes spuriously";
}

unsigned waiters_on(const Object& condition) {
  unsigned waiters = 0;
  for (unsigned thread = 0; thread < execution.fiber_count; ++thread) {
    const Fiber& fiber = execution.fibers[thread];
    if (fiber.need == Need::notification && fiber.condition == condition.slot() &&
        !fiber.notified) {
      waiters |= 1U << thread;
    }
  }
  return waiters;
}

}  // namespace

void lock(Object& mutex, Site site) noexcept {
  expect(execution.use(mutex, site).thread != execution.running,
         "deadlock: a thread locks a mutex that it holds", site);
  execution.offer_switch(Need::mutex, mutex.slot());
  take(mutex, site);
  execution.record("lock", site, true);
}

void unlock(Object& mutex, Site site) noexcept {
  give_up(mutex, site);
  execution.record("unlock", site, true);
}

bool wait(Object& condition, Object& mutex, TimePoint deadline, Site site) noexcept {
  Fiber& fiber = execution.self();
  fiber.site = site;
  execution.offer_switch();  // a notifier need not hold the mutex
  ObjectState& state = execution.use(condition, site);
  execution.modify(state);
  give_up(mutex, site);
  execution.record("sleeps", site);

  fiber.condition = condition.slot();
  fiber.deadline = deadline;
  fiber.notified = false;
  execution.offer_switch(Need::notification, mutex.slot());

  // Had a notifier without the mutex been held back, this wait might have ended without it.
  execution.touch({.reads = state.bit});
  if (!fiber.notified) execution.modify(state);
  execution.record(end_wait(fiber), site);
  take(mutex, site);
  return !is_due(deadline);
}

void notify(Object& condition, bool all, Site site) noexcept {
  execution.self().site = site;
  execution.offer_switch();
  ObjectState& state = execution.use(condition, site);
  unsigned woken = waiters_on(condition);
  if (woken == 0) {
    execution.record_lost_notify(condition.slot(), site);
    return execution.depend_on(state);
  }

  execution.record("notifies", site);
  state.lost_notify = 0;
  if (!all) woken = 1U << execution.choose(woken);
  execution.modify(state);
  for (unsigned thread = 0; thread < execution.fiber_count; ++thread) {
    if ((woken >> thread & 1) != 0) execution.fibers[thread].notified = true;
  }
}

int start(Object& thread, void (*entry)(void*), void* argument, const char* name,
          Site site) noexcept {
  ObjectState& handle = execution.use(thread, site);
  expect(handle.thread == no_thread, "Joined: a thread was restarted before it was joined", site);
  if (name == nullptr && execution.inject(execution.left.start_failures)) {
    execution.record("thread start fails", site);
    return EAGAIN;
  }
  expect(execution.fiber_count < max_threads, "an execution may start at most 7 threads", site);
  execution.modify(handle);
  relacy::release(thread.slot());
  handle.thread = execution.fiber_count++;
  execution.fibers[handle.thread] = {.name = name,
                                     .entry = entry,
                                     .argument = argument,
                                     .handle = thread.slot(),
                                     .parent = execution.running,
                                     .history = mix(handle.history, 1)};
  if (name == nullptr) execution.record("starts a thread", site);
  for (Observer* observer : execution.observers) {
    const Untracked untracked;
    observer->thread_started(execution.running, handle.thread);
  }
  return 0;
}

void join(Object& thread, Site site) noexcept {
  ObjectState& handle = execution.use(thread, site);
  const unsigned joined = std::exchange(handle.thread, no_thread);
  expect(joined != no_thread, "Joined: a thread was joined twice, or never started", site);
  expect(joined != execution.running, "Joined: a thread joins itself", site);
  execution.touch({.reads = handle.bit});
  execution.block_until(Need::thread_end, joined);
  execution.use(thread, site);
  relacy::acquire(thread.slot());
  execution.self().history = mix(execution.self().history, execution.fibers[joined].history);
  if (execution.fibers[joined].name == nullptr) execution.record("joins", site);
}

void await_actors() noexcept { execution.block_until(Need::actors_end); }

void yield(Site site) noexcept {
  execution.self().site = site;
  execution.record("spins", site, execution.self().saw_change);
  execution.block_until(Need::change);
  execution.self().saw_change = false;
  for (unsigned slot = 0; slot < execution.object_count; ++slot) {
    execution.objects[slot].readers &= ~(1U << execution.running);
  }
  relacy::end_stale_reads();
}

TimePoint now() noexcept {
  execution.offer_switch();
  return execution.read_clock();
}

}  // namespace detail

using detail::execution;

void advance_clock(std::chrono::nanoseconds by, Site site) noexcept {
  execution.self().site = site;
  execution.offer_switch();
  execution.set_clock(execution.read_clock() + by);
  execution.record("time passes", site);
}

void settle(Site site) noexcept {
  execution.self().site = site;
  execution.block_until(detail::Need::rest);
}

void Gate::open(Site site) noexcept {
  detail::ObjectState& gate = execution.use(gate_, site);
  gate.value = 1;
  detail::relacy::release(gate_.slot());
  execution.modify(gate);
  execution.record("opens a gate", site, true);
}

void Gate::wait(Site site) const noexcept {
  const detail::ObjectState& gate = execution.use(gate_, site);
  if (gate.value == 0) execution.record("waits at a gate", site);
  execution.touch({.reads = gate.bit});
  execution.block_until(detail::Need::gate, gate_.slot());
  execution.depend_on(execution.use(gate_, site));
  detail::relacy::acquire(gate_.slot());
}

}  // namespace ctlpool::model
