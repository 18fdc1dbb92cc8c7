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
  state.thread = execution.current;
  ++execution.self().locks_held;
  relacy::acquire(mutex.slot());
  execution.depend_on(state);
  execution.touch({.writes = state.bit});
  for (const Fiber* const fiber : execution.live_threads()) {
    const Wait* const wait = fiber->wait;
    const bool needs_a_mutex =
        wait != nullptr && (wait->need == Need::mutex || wait->need == Need::notification);
    if (needs_a_mutex && wait->target == mutex.slot())
      execution.chooser.segment.note_blocking_others();
  }
}

void give_up(Object& mutex, Site site) {
  ObjectState& state = execution.use(mutex, site);
  expect(state.thread == execution.current,
         "a mutex was unlocked by a thread that does not hold it", site);
  state.thread = no_thread;
  --execution.self().locks_held;
  relacy::release(mutex.slot());
  execution.modify(state);
}

}  // namespace

void lock(Object& mutex, Site site) noexcept {
  expect(execution.use(mutex, site).thread != execution.current,
         "deadlock: a thread locks a mutex that it holds", site);
  Wait for_it{Need::mutex, mutex.slot()};
  execution.offer_switch(&for_it);
  take(mutex, site);
  execution.record("lock", site, true);
}

void unlock(Object& mutex, Site site) noexcept {
  give_up(mutex, site);
  execution.record("unlock", site, true);
}

bool wait(Object& condition, Object& mutex, TimePoint deadline, Site site) noexcept {
  execution.self().site = site;
  execution.offer_switch();  // a notifier need not hold the mutex
  ObjectState& state = execution.use(condition, site);
  execution.modify(state);
  give_up(mutex, site);
  execution.record("sleeps", site);

  const Nanoseconds due = deadline.time_since_epoch().count();
  Wait sleep{Need::notification, mutex.slot(), condition.slot(), &state, due, true};
  execution.offer_switch(&sleep);

  // Had a notifier without the mutex been held back, this wait might have ended without it.
  execution.touch({.reads = state.bit});
  if (sleep.queue != nullptr) execution.modify(state);
  const WaitEnding ending = execution.end_wait(sleep, sleep.queue == nullptr);
  const bool wakes = ending == WaitEnding::met || ending == WaitEnding::spurious;
  execution.record(!wakes                      ? "times out"
                   : ending == WaitEnding::met ? "wakes"
                                               : "wakes spuriously",
                   site);
  take(mutex, site);
  return wakes;
}

void notify(Object& condition, bool all, Site site) noexcept {
  execution.self().site = site;
  execution.offer_switch();
  ObjectState& state = execution.use(condition, site);
  if (execution.waiters_in(&state) == 0) {
    execution.record_lost_notify(condition.slot(), site);
    return execution.depend_on(state);
  }

  execution.record("notifies", site);
  state.lost_notify = 0;
  execution.wake(&state, all ? max_threads : 1, [](Fiber&) {});
  execution.modify(state);
}

int start(Object& thread, void (*entry)(void*), void* argument, const char* name,
          Site site) noexcept {
  ObjectState& handle = execution.use(thread, site);
  expect(handle.thread == no_thread, "Joined: a thread was restarted before it was joined", site);
  if (name == nullptr && execution.inject(execution.left.start_failures) != 0) {
    execution.record("thread start fails", site);
    return EAGAIN;
  }
  expect(execution.fiber_count < max_threads, "an execution may start at most 7 threads", site);
  execution.modify(handle);
  relacy::release(thread.slot());
  handle.thread = execution
                      .add_fiber({.name = name,
                                  .entry = entry,
                                  .argument = argument,
                                  .handle = thread.slot(),
                                  .parent = execution.current,
                                  .history = mix(handle.history, 1)})
                      .id;
  if (name == nullptr) execution.record("starts a thread", site);
  for (Observer* observer : execution.observers) {
    const Untracked untracked;
    observer->thread_started(execution.current, handle.thread);
  }
  return 0;
}

void join(Object& thread, Site site) noexcept {
  ObjectState& handle = execution.use(thread, site);
  const unsigned joined = std::exchange(handle.thread, no_thread);
  expect(joined != no_thread, "Joined: a thread was joined twice, or never started", site);
  expect(joined != execution.current, "Joined: a thread joins itself", site);
  execution.touch({.reads = handle.bit});
  execution.block_until({Need::thread_end, joined});
  execution.use(thread, site);
  relacy::acquire(thread.slot());
  execution.self().history = mix(execution.self().history, execution.fibers[joined].history);
  if (execution.fibers[joined].name == nullptr) execution.record("joins", site);
}

void await_actors() noexcept { execution.block_until({Need::actors_end}); }

void yield(Site site) noexcept {
  execution.self().site = site;
  execution.record("spins", site, execution.self().saw_change);
  execution.block_until({Need::change});
  execution.self().saw_change = false;
  for (unsigned slot = 0; slot < execution.object_count; ++slot) {
    execution.objects[slot].readers &= ~(1U << execution.current);
  }
  relacy::end_stale_reads();
}

TimePoint now() noexcept {
  execution.offer_switch();
  return TimePoint(std::chrono::nanoseconds(execution.local_time()));
}

}  // namespace detail

using detail::execution;

void advance_clock(std::chrono::nanoseconds by, Site site) noexcept {
  execution.self().site = site;
  execution.offer_switch();
  execution.set_clock(execution.local_time() + by.count());
  execution.record("time passes", site);
}

void settle(Site site) noexcept {
  execution.self().site = site;
  execution.block_until({detail::Need::rest});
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
  execution.block_until({detail::Need::gate, gate_.slot()});
  execution.depend_on(execution.use(gate_, site));
  detail::relacy::acquire(gate_.slot());
}

}  // namespace ctlpool::model
