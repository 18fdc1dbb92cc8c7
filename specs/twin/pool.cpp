// SPDX-License-Identifier: MIT
#include "pool.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "admission.hpp"
#include "control.hpp"
#include "idle.hpp"
#include "permits.hpp"
#include "room.hpp"
#include "worker.hpp"

namespace ctlpool::spec {
namespace {

constexpr std::size_t positions = std::size_t{1} << 8U;

/// Every rule, grouped by position, and where each group begins.
struct RuleTable {
  std::array<Rule, admission::rules.size() + permits::rules.size() + worker::rules.size() +
                       control::rules.size() + room::rules.size() + idle::rules.size()>
      rules{};
  std::array<std::size_t, positions + 1> first{};

  constexpr RuleTable() {
    std::size_t size = 0;
    for (std::size_t position = 0; position < positions; ++position) {
      for (const std::span<const Rule> part : std::initializer_list<std::span<const Rule>>{
               admission::rules, permits::rules, worker::rules, control::rules, room::rules,
               idle::rules}) {
        for (const Rule& rule : part) {
          if (rule.at == static_cast<At>(position)) rules[size++] = rule;
        }
      }
      first[position + 1] = size;
    }
  }
};

constexpr RuleTable table;

}  // namespace

State init(const Constants& constants) {
  State state;
  state.limits = constants.limits;
  while (state.threads.size() < constants.clients) state.threads.push_back({});
  return state;
}

std::span<const Rule> all_rules() { return table.rules; }

std::span<const Rule> rules_at(At at) {
  const auto position = static_cast<std::size_t>(at);
  return all_rules().subspan(table.first[position],
                             table.first[position + 1] - table.first[position]);
}

const Rule* find_rule(At at, std::string_view action) {
  for (const Rule& rule : rules_at(at)) {
    if (action == rule.name) return &rule;
  }
  return nullptr;
}

Outcome perform(const Constants& constants, State& state, Small thread, const Rule& rule,
                std::uint64_t choice) {
  Thread& me = state.threads[thread];
  const Todo now = me.now();
  if (rule.needs == Needs::mutex && !now.locked) {
    const auto holds_it = [](const Thread& other) { return other.now().locked; };
    if (std::any_of(state.threads.begin(), state.threads.end(), holds_it)) return disabled;
  }
  if (me.plan.empty()) {
    ++me.calls;
  } else {
    me.plan.pop_back();
  }
  const Outcome outcome = rule.perform({constants, state, thread, me, now, choice});
  if (me.plan.empty()) me.met = Met::nothing;
  return outcome;
}

bool is_waiting(const State& state, Small thread) {
  const At at = state.threads[thread].now().at;
  return at == At::nothing || at == At::task_done || at == At::timed_sleep ||
         (at == At::sleep && state.is_asleep(thread)) ||
         (at == At::room_wait && !state.room.may_wake(thread)) ||
         (at == At::idle_wait && state.idle.waiters[thread]);
}

}  // namespace ctlpool::spec
