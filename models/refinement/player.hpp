// SPDX-License-Identifier: MIT
// Plays events on a twin that is made of rules. Each must be an enabled action of the thread
// that took it, and must report the value that the twin computes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "events.hpp"
#include "rule.hpp"

namespace ctlpool::model {

template <class Twin>
class Player {
 public:
  using State = typename Twin::State;
  using Thread = typename decltype(State::threads)::value_type;

  Player() : Player(typename Twin::Constants()) {}
  explicit Player(const typename Twin::Constants& given)
      : constants(given), state_(Twin::init(given)) {}

  /// `action` may begin with the spec's name and a dot. After a protest the player is unusable.
  [[nodiscard]] Protest step(unsigned thread, std::string_view action, std::uint64_t value,
                             spec::Small task = 0) {
    Roles& roles = roles_.at(thread);
    const Rule* rule = choose_rule(roles, action.substr(action.find('.') + 1));
    if (rule == nullptr) {
      return std::string(action) + " where the spec expects " +
             (roles.empty() ? "a new call" : expected_of(state_.threads[roles.back()]));
    }
    const spec::Outcome outcome =
        rule->perform(Twin::move(constants, state_, roles.back(), {value, task}));
    if (outcome != value) {
      return std::string(action) + " gave " + std::to_string(value) + ", but in the spec it " +
             (outcome ? "gives " + std::to_string(*outcome) : "is not enabled");
    }
    taken_ |= std::uint64_t{1} << (rule - Twin::rules().data());
    if (is_idle(state_.threads[roles.back()])) roles.pop_back();
    return {};
  }

  /// The innermost of the spec's threads that a real one is playing, or null.
  [[nodiscard]] const Thread* role_of(unsigned thread) const {
    const Roles& roles = roles_.at(thread);
    return roles.empty() ? nullptr : &state_.threads[roles.back()];
  }

  [[nodiscard]] static bool is_idle(const Thread& role) { return role.now() == Place(); }

  [[nodiscard]] static std::string expected_of(const Thread& role) {
    std::string names;
    for (const Rule& rule : Twin::rules()) {
      if (rule.at == role.now()) names += (names.empty() ? "" : " or ") + std::string(rule.name);
    }
    return names;
  }

  [[nodiscard]] const State& state() const { return state_; }
  /// A bit for each of the twin's rules.
  [[nodiscard]] std::uint64_t taken() const { return taken_; }

  typename Twin::Constants constants;

 private:
  using Rule = typename Twin::Rule;
  using Place = decltype(Rule::at);
  /// A task, a hook or a destructor that makes a call is, to the spec, one more thread.
  using Roles = spec::Sequence<spec::Small, std::tuple_size_v<decltype(State::threads)>>;

  static const Rule* find_rule(Place at, std::string_view action) {
    for (const Rule& rule : Twin::rules()) {
      if (rule.at == at && action == rule.name) return &rule;
    }
    return nullptr;
  }

  /// Goes on in the thread's present role, or else takes up a new one.
  const Rule* choose_rule(Roles& roles, std::string_view action) const {
    if (!roles.empty()) {
      if (const Rule* rule = find_rule(state_.threads[roles.back()].now(), action)) return rule;
    }
    const Rule* rule = find_rule(Place(), action);
    for (spec::Small role = 0; rule != nullptr && role < state_.threads.size(); ++role) {
      if (!is_idle(state_.threads[role])) continue;
      roles.push_back(role);
      return rule;
    }
    return nullptr;
  }

  State state_;
  std::array<Roles, 8> roles_{};
  std::uint64_t taken_ = 0;
};

/// The name of the follower or the task that an event is about, which is above its value.
[[nodiscard]] inline std::uint64_t part_in(const Event& event) { return event.value / 8; }

/// A player for each future or group, each of which has up to `Parts` followers or tasks at once.
template <class Twin, std::size_t Parts = 0>
class Players {
 public:
  struct One {
    [[nodiscard]] Protest step_of_new_part(const Event& event) {
      return player.step(event.thread, event.action, event.value % 8);
    }

    [[nodiscard]] Protest step_of_part(const Event& event) {
      const auto known = std::ranges::find(names, part_in(event));
      if (known == names.end()) return std::string(event.action) + " is of one that it never had";
      return player.step(event.thread, event.action, event.value % 8,
                         static_cast<spec::Small>(known - names.begin() + 1));
    }

    Player<Twin> player;
    std::array<std::uint64_t, Parts> names{};  ///< Of the twin's part 1, 2 and so on.
  };

  [[nodiscard]] std::size_t size() const { return all_.size(); }

  [[nodiscard]] One& of(const Event& event) {
    if (event.subject > all_.size()) all_.resize(event.subject);
    return all_.at(event.subject - 1);
  }

  /// Each thread must be idle, and `owed(state)` must name no action.
  template <class Owed>
  [[nodiscard]] Protest finish(const char* kind, Owed owed) const {
    for (std::size_t index = 0; index < all_.size(); ++index) {
      const auto unfinished = [&](const std::string& what) {
        return "the trace ends before " + what + " of " + kind + " " + std::to_string(index + 1);
      };
      const auto& state = all_[index].player.state();
      for (const auto& role : state.threads) {
        if (!Player<Twin>::is_idle(role)) return unfinished(Player<Twin>::expected_of(role));
      }
      if (const char* action = owed(state)) return unfinished(action);
    }
    return {};
  }

  [[nodiscard]] std::uint64_t taken() const {
    std::uint64_t rules = 0;
    for (const One& one : all_) rules |= one.player.taken();
    return rules;
  }

 private:
  std::vector<One> all_;
};

}  // namespace ctlpool::model
