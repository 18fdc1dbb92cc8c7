// SPDX-License-Identifier: MIT
// The initial state and the promises of Futures.tla.
#include <algorithm>
#include <utility>

#include "actions.hpp"

namespace ctlpool::spec::futures {
namespace {

bool resolves(const State& future) {
  const auto is_idle = [](const Thread& thread) { return thread.at == At::idle; };
  return !std::ranges::all_of(future.threads, is_idle) || future.is_settled() ||
         future.entry != Entry::gone;
}

bool cancel_holds(const Constants& constants, const State& future) {
  if (!future.cancelled) return true;
  if (future.phase == Phase::cancelled) return constants.periodic || future.runs == 0;
  return constants.periodic && future.phase == Phase::last_run;
}

}  // namespace

State Twin::init(const Constants& constants) {
  return constants.composed ? State{.phase = Phase::disowned, .entry = Entry::promised} : State();
}

std::span<const Twin::Rule> Twin::rules() { return all_rules; }

Move Twin::move(const Constants& constants, State& state, Small thread, Choice choice) {
  Thread& me = state.threads[thread];
  return {constants, state, me, std::exchange(me, {}), choice.value};
}

const char* Twin::broken_in(const Constants& constants, const State& state) {
  if (!resolves(state)) return "FuturesResolve";
  if (state.runs > 1 || !cancel_holds(constants, state)) return "RunsOnce";
  const bool has_one_run = state.is_settled() && !constants.periodic && !constants.composed;
  if (has_one_run && (state.phase == Phase::done) != (state.runs == 1)) return "HasCause";
  return state.is_settled() && state.result != state.phase ? "EndIsFinal" : nullptr;
}

const char* Twin::broken_by(const State& before, Small thread, const State& after) {
  const At at = before.threads[thread].at;
  const bool is_ended = before.is_unrun() && after.phase >= Phase::settling;
  if (is_ended && at != At::cancel_cas && at != At::drop_cas) return "HasCause";
  return before.is_settled() && after.phase != before.phase ? "EndIsFinal" : nullptr;
}

}  // namespace ctlpool::spec::futures
