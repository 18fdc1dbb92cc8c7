// SPDX-License-Identifier: MIT
// The actions of Timers.tla. Each returns the value that the kernel's step event must report.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <iterator>
#include <utility>

#include "twin.hpp"

namespace ctlpool::spec::timers {

/// Puts `steps` in front of the thread's plan.
inline void then(const Move& m, std::initializer_list<At> steps) {
  for (auto step = std::rbegin(steps); step != std::rend(steps); ++step) m.me.plan.push_back(*step);
}

inline bool has_mutex(const Move& m) {
  return std::none_of(m.pool.threads.begin(), m.pool.threads.end(),
                      [](const Thread& other) { return other.now() >= At::decide; });
}

inline Outcome just_goes_on(const Move& /*m*/) { return 0; }

inline Outcome tick(const Move& m) { return m.pool.clock = m.choice.value; }

// Waking.

inline std::uint64_t searchers(const State& pool) {
  return static_cast<std::uint64_t>(std::count_if(pool.threads.begin(), pool.threads.end(),
                                                  [](const Thread& one) { return one.searching; }));
}

inline bool needs_wake(const State& pool) { return !pool.sleepers.empty() && searchers(pool) == 0; }

inline Outcome idle_counts(const State& pool) {
  return pool.sleepers.size() + (searchers(pool) << 32U);
}

inline void get_up(State& pool, Small sleeper) {
  pool.sleepers.remove(sleeper);
  if (pool.watcher != sleeper) return;
  pool.watcher = 0;
  pool.watched = never;
}

inline void wake_newest(State& pool) {
  Thread& sleeper = pool.threads[pool.sleepers.back() - 1U];
  get_up(pool, pool.sleepers.back());
  sleeper.plan.clear();
  for (const At step : {At::look, At::start_search, At::woken}) sleeper.plan.push_back(step);
  sleeper.time = 0;
}

inline Outcome submit_read_idle(const Move& m) {
  if (needs_wake(m.pool)) then(m, {At::wake_one});
  return idle_counts(m.pool);
}

inline Outcome wake_one(const Move& m) {
  if (!has_mutex(m) || m.pool.sleepers.empty()) return disabled;
  wake_newest(m.pool);
  return idle_counts(m.pool);
}

inline Outcome wake_nobody(const Move& m) {
  return has_mutex(m) && m.pool.sleepers.empty() ? Outcome(0) : disabled;
}

inline Outcome wake_all(const Move& m) {
  if (!has_mutex(m)) return disabled;
  while (!m.pool.sleepers.empty()) wake_newest(m.pool);
  return idle_counts(m.pool);
}

inline Outcome wake_all_and_leave(const Move& m) {
  if (std::exchange(m.me.seen, RunState::running) == RunState::running) return disabled;
  const Outcome outcome = wake_all(m);
  then(m, {At::leave});
  return outcome;
}

inline Outcome start_search(const Move& m) {
  m.me.searching = true;
  return idle_counts(m.pool);
}

inline Outcome stop_search(const Move& m) {
  m.me.searching = false;
  if (needs_wake(m.pool)) then(m, {At::relay_check_queue});
  return idle_counts(m.pool);
}

inline Outcome relay_check_queue(const Move& m) {
  if (!m.pool.queue.empty()) then(m, {At::wake_one});
  return !m.pool.queue.empty();
}

// Into the queue, and out of it without a run.

inline void insert(const Move& m, Small timer) {
  auto& queue = m.pool.queue;
  m.pool.due.at(timer) = m.choice.value;
  std::size_t place = queue.size();
  for (queue.push_back(timer); place > 0 && m.pool.due[queue[place - 1]] > m.choice.value;
       --place) {
    std::swap(queue[place - 1], queue[place]);
  }
  if (place == 0) then(m, {At::submit_read_idle});
}

inline Outcome offer(const Move& m) {
  if (m.pool.fate.at(m.choice.task) != Fate::unset) return disabled;
  if (m.pool.closed) return m.choice.value;
  m.pool.fate[m.choice.task] = Fate::set;
  insert(m, m.choice.task);
  return m.choice.value;
}

/// The next run is queued for no sooner than the last.
inline Outcome offer_again(const Move& m) {
  if (!m.constants.is_periodic[m.me.timer]) return disabled;
  const Time due = std::max(m.choice.value, m.pool.due[m.me.timer]);
  then(m, {At::task_done});
  if (m.pool.sealed) return due;
  then(m, {At::recheck});
  insert(m, m.me.timer);
  return due;
}

inline Outcome recheck(const Move& m) {
  Fate& fate = m.pool.fate[m.me.timer];
  if (fate != Fate::ended && (m.choice.value == 0 || m.pool.is_queued(m.me.timer))) return false;
  fate = Fate::ended;
  then(m, {At::withdraw});
  return true;
}

inline Outcome cancel_cas(const Move& m) {
  if (std::exchange(m.pool.fate.at(m.choice.task), Fate::ended) == Fate::ended) return disabled;
  m.me.timer = m.choice.task;
  then(m, {At::withdraw});
  return 0;
}

inline Outcome begin_early_cas(const Move& m) {
  return m.pool.due.at(m.choice.task) <= m.pool.clock ? cancel_cas(m) : disabled;
}

inline Outcome withdraw(const Move& m) {
  const Small timer = std::exchange(m.me.timer, 0);
  if (!m.pool.is_queued(timer)) return false;
  m.pool.queue.remove(timer);
  then(m, {At::check_queue});
  return true;
}

inline Outcome check_queue(const Move& m) {
  if (m.pool.queue.empty()) then(m, {At::read_idle});
  return m.pool.queue.empty();
}

inline Outcome read_idle(const Move& m) {
  if (!m.pool.sleepers.empty()) then(m, {At::wake_one});
  return idle_counts(m.pool);
}

/// Claim and Evict give the timer, or 0.
inline Small pop(State& pool) {
  const Small timer = pool.queue[0];
  pool.queue.remove(timer);
  return timer;
}

inline Outcome evict(const Move& m) {
  if (m.pool.queue.empty()) return 0;
  then(m, {At::evict});
  return pop(m.pool);
}

inline Outcome abandon(const Move& m) {
  if (!m.pool.sleepers.empty()) return disabled;
  return m.pool.queue.empty() ? 0 : pop(m.pool);
}

// A worker.

inline Outcome worker_begin(const Move& m) {
  then(m, {At::look});
  return 0;
}

inline Outcome look(const Move& m) {
  then(m, {At::claim});
  return m.me.time = m.pool.clock;
}

inline Outcome claim(const Move& m) {
  const Time now = std::exchange(m.me.time, 0);
  if (m.pool.queue.empty() || m.pool.due[m.pool.queue[0]] > now) {
    then(m, {At::rest});
    return 0;
  }
  then(m, {At::in_task, At::look});
  if (m.me.searching) then(m, {At::stop_search});
  return m.me.timer = pop(m.pool);
}

inline Outcome task_done(const Move& m) { return m.me.timer = 0; }

inline Outcome rest_read_word(const Move& m) {
  if (!has_mutex(m)) return disabled;
  then(m, {At::decide});
  m.me.seen = m.pool.state;
  return static_cast<Small>(m.pool.state);
}

inline Outcome rest_at_once(const Move& m) {
  return m.constants.retires || m.pool.state == RunState::stop ? rest_read_word(m) : disabled;
}

inline Outcome leave(const Move& m) {
  if (m.me.searching) then(m, {At::stop_search});
  return leaves;
}

inline Outcome retire(const Move& m) {
  if (!m.constants.retires) return disabled;
  const RunState seen = std::exchange(m.me.seen, RunState::running);
  if (m.choice.value >= leaves) return seen == RunState::running ? leave(m) : disabled;
  then(m, {m.choice.value == stays ? At::look : At::rest_again});
  return m.choice.value;
}

inline Outcome park(const Move& m) {
  if (m.me.seen == RunState::stop) return disabled;
  m.pool.sleepers.push_back(m.self);
  m.me.searching = false;
  then(m, {At::park_check_queue});
  return idle_counts(m.pool);
}

inline Outcome park_check_queue(const Move& m) {
  then(m, {At::park_read_clock});
  if (m.pool.queue.empty()) return false;
  m.me.timer = m.pool.queue[0];
  m.me.time = m.pool.due[m.me.timer];
  return true;
}

inline Outcome park_read_clock(const Move& m) {
  const RunState seen = std::exchange(m.me.seen, RunState::running);
  const bool goes_on = m.me.timer != 0 ? m.me.time <= m.pool.clock : seen != RunState::running;
  then(m, {goes_on ? At::unpark : At::sleep});
  return m.pool.clock;
}

inline Outcome unpark(const Move& m) {
  get_up(m.pool, m.self);
  m.me.timer = 0;
  m.me.time = 0;
  then(m, {At::look});
  return start_search(m);
}

/// It gives the alarm.
inline Outcome sleep(const Move& m) {
  then(m, {At::asleep});
  const bool is_watched = m.pool.watcher != 0 && m.pool.watched <= m.me.time;
  if (std::exchange(m.me.timer, 0) == 0 || is_watched) return m.me.time = never;
  m.pool.watcher = m.self;
  return m.pool.watched = m.me.time;
}

inline Outcome time_out(const Move& m) {
  if (!has_mutex(m)) return disabled;
  return m.constants.timeouts || m.me.time <= m.pool.clock ? unpark(m) : disabled;
}

// Shutting down.

inline Outcome shutdown(const Move& m) {
  m.me.keeps = static_cast<Small>(m.choice.value & (keeps_one_shots | keeps_periodic));
  then(m, {At::shut_read_clock, At::wake_all});
  if ((m.me.keeps & keeps_periodic) == 0) then(m, {At::seal});
  then(m, {At::raise, At::close});
  return m.me.keeps;
}

inline Outcome seal(const Move& m) {
  m.pool.sealed = true;
  return 0;
}

inline Outcome seal_first(const Move& m) {
  then(m, {At::sealed});
  return seal(m);
}

/// These two give whether the call stops the pool.
inline Outcome raise_to_shutdown(const Move& m) {
  if (m.pool.state == RunState::running) m.pool.state = RunState::shutdown;
  return false;
}

inline Outcome raise_to_stop(const Move& m) {
  m.pool.state = RunState::stop;
  then(m, {At::close, At::wake_all, At::evict});
  return true;
}

inline Outcome close(const Move& m) {
  m.pool.closed = true;
  return 0;
}

inline Outcome shut_read_clock(const Move& m) {
  then(m, {At::sweep});
  return m.me.time = m.pool.clock;
}

/// Whether a shutdown at `time` leaves the timer queued.
inline bool is_kept(const Constants& constants, const State& pool, Small timer, Small keeps,
                    Time time) {
  if (constants.is_periodic[timer]) return (keeps & keeps_periodic) != 0;
  return (keeps & keeps_one_shots) != 0 || pool.due[timer] <= time;
}

/// It gives how many timers are left.
inline Outcome sweep(const Move& m) {
  const Small keeps = std::exchange(m.me.keeps, 0);
  const Time now = std::exchange(m.me.time, 0);
  const auto queued = m.pool.queue;
  for (const Small timer : queued) {
    if (!is_kept(m.constants, m.pool, timer, keeps, now)) m.pool.queue.remove(timer);
  }
  return m.pool.queue.size();
}

inline Outcome sweep_periodic(const Move& m) {
  m.me.keeps = keeps_one_shots;
  then(m, {At::shutdown});
  return sweep(m);
}

inline constexpr auto all_rules = std::to_array<Twin::Rule>({
    {At::idle, "Tick", tick},
    {At::idle, "Offer", offer},
    {At::idle, "CancelCas", cancel_cas},
    {At::idle, "BeginEarlyCas", begin_early_cas},
    {At::idle, "WakeAll", wake_all},
    {At::idle, "Evict", abandon},
    {At::idle, "Shutdown", shutdown},
    {At::idle, "Seal", seal_first},
    {At::idle, "WorkerBegin", worker_begin},
    {At::submit_read_idle, "SubmitReadIdle", submit_read_idle},
    {At::wake_one, "WakeOne", wake_one},
    {At::wake_one, "WakeNobody", wake_nobody},
    {At::wake_all, "WakeAll", wake_all},
    {At::woken, "Woken", just_goes_on},
    {At::start_search, "StartSearch", start_search},
    {At::stop_search, "StopSearch", stop_search},
    {At::relay_check_queue, "RelayCheckQueue", relay_check_queue},
    {At::recheck, "Recheck", recheck},
    {At::withdraw, "Withdraw", withdraw},
    {At::check_queue, "CheckQueue", check_queue},
    {At::read_idle, "ReadIdle", read_idle},
    {At::evict, "Evict", evict},
    {At::look, "ReadClock", look},
    {At::look, "RestReadWord", rest_at_once},
    {At::claim, "Claim", claim},
    {At::in_task, "TaskDone", task_done},
    {At::in_task, "OfferAgain", offer_again},
    {At::task_done, "TaskDone", task_done},
    {At::rest, "RestReadWord", rest_read_word},
    {At::rest_again, "RestReadWord", rest_read_word},
    {At::decide, "Park", park},
    {At::decide, "Retire", retire},
    {At::decide, "WakeAll", wake_all_and_leave},
    {At::leave, "Retire", leave},
    {At::park_check_queue, "ParkCheckQueue", park_check_queue},
    {At::park_read_clock, "ReadClock", park_read_clock},
    {At::unpark, "Unpark", unpark},
    {At::sleep, "Sleep", sleep},
    {At::asleep, "TimeOut", time_out},
    {At::shutdown, "Shutdown", shutdown},
    {At::raise, "Raise", raise_to_shutdown},
    {At::close, "Close", close},
    {At::seal, "Seal", seal},
    {At::sealed, "Raise", raise_to_stop},
    {At::sealed, "Sweep", sweep_periodic},
    {At::shut_read_clock, "ReadClock", shut_read_clock},
    {At::sweep, "Sweep", sweep},
});

}  // namespace ctlpool::spec::timers
