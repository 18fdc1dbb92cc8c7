// SPDX-License-Identifier: MIT
// The pool protocol as a library: Pool.tla in C++. The explorer, the refinement check and the
// property tests all take their steps through perform().
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "move.hpp"
#include "state.hpp"

namespace ctlpool::spec {

[[nodiscard]] State init(const Constants& constants);

[[nodiscard]] std::span<const Rule> all_rules();

/// What a thread may try there. At::nothing gives the first action of each public call.
[[nodiscard]] std::span<const Rule> rules_at(At at);

/// Null if there is no such action there.
[[nodiscard]] const Rule* find_rule(At at, std::string_view action);

/// Takes one step in place, by one of the rules at the thread's position. If that is disabled,
/// `state` is left unusable.
Outcome perform(const Constants& constants, State& state, Small thread, const Rule& rule,
                std::uint64_t choice);

/// Whether the thread is between calls, asleep or inside a task.
[[nodiscard]] bool is_waiting(const State& state, Small thread);

/// The first promise that does not hold in a state, or across a step; null if all do.
[[nodiscard]] const char* broken_in(const Constants& constants, const State& state);
[[nodiscard]] const char* broken_by(const Constants& constants, const State& before, Small thread,
                                    const Rule& rule, const State& after);

/// The promise that is broken if the pool stays like this for ever; null if it may.
[[nodiscard]] const char* owed_in(const State& state);
/// Whether fairness makes the thread take such a step in the end.
[[nodiscard]] bool is_due(const State& before, Small thread, const Rule& rule);

}  // namespace ctlpool::spec
