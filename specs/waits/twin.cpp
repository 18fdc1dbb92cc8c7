// SPDX-License-Identifier: MIT
// The promises of Waits.tla.
#include <algorithm>

#include "actions.hpp"

namespace ctlpool::spec {

template <>
std::span<const waits::Twin::Rule> waits::Twin::rules() {
  return waits::all_rules;
}

template <>
const char* waits::Twin::broken_in(const Constants& /*constants*/, const State& state) {
  using waits::Follower;
  using waits::Saw;
  const auto any = [&](auto holds) { return std::ranges::any_of(state.followers, holds); };
  const bool is_at_rest = state.is_at_rest();
  const auto is_forgotten = [&](Follower one) {
    return is_at_rest && state.over && waits::is_linked(one);
  };
  const auto is_wrongly_told = [&](Follower one) {
    if (one.calls > (one.left ? 0 : 1)) return true;
    return one.kind == waits::Kind::dependent &&
           ((one.calls != 0 && !state.over) || is_forgotten(one));
  };
  if (any(is_wrongly_told)) return "ToldOnce";
  const auto misses_work = [&](Follower one) { return is_at_rest && one.saw == Saw::stale; };
  return any(is_forgotten) || any(misses_work) ? "WaitEnds" : nullptr;
}

}  // namespace ctlpool::spec
