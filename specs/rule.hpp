// SPDX-License-Identifier: MIT
// What the twins other than the pool's have in common. Each is a struct `Twin` with:
//
//   Constants, State, Move, Rule      State has `threads`, and a thread says by now() where it is
//   init(constants), rules()
//   move(constants, state, thread, choice)   for a rule to perform; unusable if that is disabled
//   broken_in(constants, state), broken_by(before, thread, after)   a promise, or null
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "twin/move.hpp"

namespace ctlpool::spec {

/// What the few actions that leave something open are told.
struct Choice {
  std::uint64_t value = 0;
  Small task = 0;
};

/// At `at`, a thread may take the action `name`. A thread that is between calls is at `Place()`.
template <class Place, class AnyMove>
struct RuleAt {
  Place at;
  std::string_view name;
  Outcome (*perform)(const AnyMove&);
};

/// A twin that starts from its default state, and whose promises are all about one state.
template <class ItsConstants, class ItsState>
struct RuleTwin {
  using Constants = ItsConstants;
  using State = ItsState;
  using Thread = typename decltype(State::threads)::value_type;
  using At = decltype(Thread::at);

  struct Move {
    const Constants& constants;
    State& state;
    Thread& me;
    Choice choice;

    [[nodiscard]] bool is_anyone_at(At place) const {
      return std::ranges::any_of(state.threads, [&](const Thread& one) { return one.at == place; });
    }
  };
  using Rule = RuleAt<At, Move>;

  [[nodiscard]] static State init(const Constants& /*constants*/) { return {}; }
  [[nodiscard]] static Move move(const Constants& constants, State& state, Small thread,
                                 Choice choice) {
    return {constants, state, state.threads[thread], choice};
  }
  [[nodiscard]] static const char* broken_by(const State& /*before*/, Small /*thread*/,
                                             const State& /*after*/) {
    return nullptr;
  }

  /// Each twin defines these two.
  [[nodiscard]] static std::span<const Rule> rules();
  [[nodiscard]] static const char* broken_in(const Constants& constants, const State& state);
};

}  // namespace ctlpool::spec
