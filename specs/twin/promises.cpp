// SPDX-License-Identifier: MIT
// The promises of Pool.tla.
#include <algorithm>
#include <array>

#include "lifecycle.hpp"
#include "pool.hpp"

namespace ctlpool::spec {
namespace {

/// Nothing more happens unless a task returns, a time-out passes or a new call is made.
bool is_at_rest(const State& state) {
  for (Small thread = 0; thread < state.threads.size(); ++thread) {
    if (!is_waiting(state, thread)) return false;
  }
  return true;
}

bool count_exact(const State& state) {
  unsigned held = 0;
  for (const Thread& thread : state.threads) held += thread.permits;
  return state.ctl.count == held && held <= state.threads.size();
}

/// A pending task is in exactly one place, and any other in none.
bool one_fate(const State& state) {
  std::array<Small, most_tasks + 1> places{};
  for (const Small task : state.queue) ++places[task];
  for (const Thread& thread : state.threads) {
    for (const Todo& todo : thread.plan) ++places[todo.task];
  }
  for (std::size_t task = 1; task <= most_tasks; ++task) {
    if (places[task] != (state.fate[task] == Fate::pending ? 1 : 0)) return false;
  }
  return true;
}

bool drains(const State& state) {
  if (state.ctl.state < Phase::tidying) return true;
  const auto hands_back = [](Todo todo) { return todo.at == At::evict && todo.why == Why::stop; };
  return !state.has_busy_worker() && (state.queue.empty() || state.is_planned(hands_back));
}

/// With one worker for good, a task starts only when its submitter's earlier ones are settled.
bool in_order(const Constants& constants, const State& state) {
  if (!constants.keeps_order()) return true;
  return !state.is_planned([&](Todo todo) {
    if (todo.at != At::task_done) return false;
    const Fate* const own = &state.fate[todo.task];
    return std::find(own - (todo.task - 1) % constants.tasks_each, own, Fate::pending) != own;
  });
}

bool joined(const State& state, Small clients) {
  return !state.awaited || std::all_of(state.threads.begin() + clients, state.threads.end(),
                                       [](const Thread& worker) { return worker.plan.empty(); });
}

bool no_stranding(const State& state) {
  return state.queue.empty() || (state.has_busy_worker() && state.sleepers.empty());
}

bool grows_first(const Constants& constants, const State& state) {
  return state.queue.empty() || !state.ctl.is_running() || state.failures > 0 ||
         state.ctl.count >= (constants.threads_first ? state.limits.max : state.limits.core);
}

bool shrinks(const Constants& constants, const State& state) {
  const auto untimed = std::ranges::count_if(
      state.sleepers, [&](Small worker) { return state.threads[worker].now().at == At::sleep; });
  const int kept = state.limits.core_timeout ? 0 : state.limits.core;
  return state.has_busy_worker() ||
         (state.ctl.count <= state.limits.max && (!constants.timeouts || untimed <= kept));
}

bool no_ghost_waits(const Constants& constants, const State& state) {
  for (Small client = 0; client < constants.clients; ++client) {
    if (state.room.waiters[client] && state.threads[client].now().at != At::room_wait) return false;
  }
  return true;
}

bool terminates(const State& state) {
  return state.ctl.is_running() || state.has_busy_worker() || state.ctl.state == Phase::terminated;
}

bool is_anyone_at(At at, const State& state) {
  return state.is_planned([at](Todo todo) { return todo.at == at; });
}

/// After a failed start a pool may stay below max, but never with no worker.
bool finds_room(const Constants& constants, const State& state) {
  return !is_anyone_at(At::room_wait, state) ||
         (state.ctl.is_running() && state.queue.size() >= constants.capacity &&
          state.sleepers.empty() &&
          state.ctl.count >= (state.failures == 0 ? state.limits.max : 1));
}

bool sees_idle(const State& state) {
  return !is_anyone_at(At::idle_wait, state) || state.has_busy_worker();
}

bool within_max(const State& before, Todo step, const State& after) {
  if (after.ctl.count > before.ctl.count) return before.ctl.count < step.bound;
  const bool expires =
      after.ctl.count < before.ctl.count && step.at == At::retire_cas && before.ctl.is_running();
  return !expires || before.limits.core_timeout || before.ctl.count > before.limits.core;
}

bool keeps_alive(const State& before, const Thread& was, const Thread& is) {
  const At next = is.now().at;
  if (was.now().at == At::timed_sleep) return is.timed_out;
  const bool decides = was.now().at != next && (next == At::park || next == At::retire_cas);
  if (!decides || !before.ctl.is_running() || before.ctl.count > before.limits.max) return true;
  const bool is_spare = before.limits.core_timeout || before.ctl.count > before.limits.core;
  return (next == At::retire_cas) == (was.timed_out && is_spare);
}

bool may_end(const Constants& constants, const State& before, const Thread& me, const Rule& rule,
             Small task, Fate fate) {
  const auto has_it_at = [&](At at) { return me.now().at == at && me.now().task == task; };
  switch (fate) {
    case Fate::ran:
      return has_it_at(At::task_done);
    case Fate::refused:
      return has_it_at(At::room_out) ||
             (has_it_at(At::refuse) && (!before.ctl.is_running() || me.met != Met::nothing));
    case Fate::discarded:
      return me.plan.empty() && rule.name == "Evict";
    case Fate::handed_back:
      return before.ctl.state >= Phase::stop;
    case Fate::cancelled:
      return me.met == Met::failure &&
             std::all_of(before.threads.begin() + constants.clients, before.threads.end(),
                         [](const Thread& worker) { return worker.permits == 0; });
    default:
      return false;
  }
}

bool has_cause(const Constants& constants, const State& before, Small thread, const Rule& rule,
               const State& after) {
  if (before.fate == after.fate) return true;
  for (Small task = 1; task <= most_tasks; ++task) {
    const Fate was = before.fate[task];
    const Fate is = after.fate[task];
    if (is == was || (was == Fate::unborn && is == Fate::pending)) continue;
    if (was != Fate::pending || !may_end(constants, before, before.threads[thread], rule, task, is))
      return false;
  }
  return true;
}

bool cause_is_real(const Constants& constants, const State& before, Small thread,
                   const State& after) {
  const Met met = after.threads[thread].met;
  if (met == Met::nothing || met == before.threads[thread].met) return true;
  return met == Met::full ? before.queue.size() >= constants.capacity
                          : after.failures > before.failures;
}

Lifecycle as_lifecycle(const State& state) {
  return {state.ctl.word(), !state.queue.empty(), state.hooks};
}

}  // namespace

const char* broken_in(const Constants& constants, const State& state) {
  if (!count_exact(state)) return "CountExact";
  if (!one_fate(state)) return "OneFate";
  if (state.queue.size() > constants.capacity) return "WithinMax";
  if (!drains(state)) return "Drains";
  if (!in_order(constants, state)) return "InOrder";
  if (!joined(state, constants.clients)) return "Joined";
  if (state.hooks != (state.ctl.state >= Phase::tidying ? 1 : 0)) return "Terminates";
  if (state.idle.misled) return "IdleIsTrue";
  if (!is_at_rest(state)) return nullptr;
  if (!no_stranding(state)) return "NoStranding";
  if (!grows_first(constants, state)) return "GrowsFirst";
  if (!shrinks(constants, state)) return "WithinMax";
  if (!finds_room(constants, state) || !no_ghost_waits(constants, state)) return "FindsRoom";
  if (!sees_idle(state)) return "SeesIdle";
  return terminates(state) ? nullptr : "Terminates";
}

const char* broken_by(const Constants& constants, const State& before, Small thread,
                      const Rule& rule, const State& after) {
  const bool state_changed = before.ctl.state != after.ctl.state;
  if (state_changed && !is_edge(before.ctl.state, after.ctl.state)) return "StateRises";
  if (!as_lifecycle(before).may_become(as_lifecycle(after))) return "StateRises";
  if (!has_cause(constants, before, thread, rule, after)) return "HasCause";
  if (!cause_is_real(constants, before, thread, after)) return "HasCause";
  if (!keeps_alive(before, before.threads[thread], after.threads[thread])) return "WithinMax";
  return within_max(before, before.threads[thread].now(), after) ? nullptr : "WithinMax";
}

const char* owed_in(const State& state) {
  if (!state.queue.empty() || state.has_busy_worker()) return "NoStranding";
  const bool is_ending = !state.ctl.is_running() || is_anyone_at(At::advance_cas, state);
  return is_ending && state.ctl.state != Phase::terminated ? "Terminates" : nullptr;
}

bool is_due(const State& before, Small thread, const Rule& rule) {
  return rule.at == At::task_done || !is_waiting(before, thread);
}

}  // namespace ctlpool::spec
