// SPDX-License-Identifier: MIT
// The promises of Groups.tla.
#include <algorithm>

#include "actions.hpp"

namespace ctlpool::spec {

template <>
std::span<const groups::Twin::Rule> groups::Twin::rules() {
  return groups::all_rules;
}

template <>
const char* groups::Twin::broken_in(const Constants& /*constants*/, const State& state) {
  const auto unfinished_of = [&](Small first_tasks) {
    return std::ranges::count_if(std::span(state.tasks).first(first_tasks),
                                 [](auto task) { return task != groups::Stage::finished; });
  };
  if (state.count != unfinished_of(state.begun)) return "GroupWaits";
  for (const groups::Thread& thread : state.threads) {
    if (thread.clear && unfinished_of(thread.covers) != 0) return "GroupWaits";
    const bool will_throw = state.failures != thread.before;
    if (thread.at == groups::At::read_failures && thread.owed && !will_throw) return "SeesFailure";
  }
  return nullptr;
}

}  // namespace ctlpool::spec
