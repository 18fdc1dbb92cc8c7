// SPDX-License-Identifier: MIT
// A configuration of Waits.tla, and the twin's states as TLC spells them.
#include <array>
#include <set>
#include <stdexcept>
#include <vector>

#include "../explorer/commands.hpp"
#include "../explorer/parts.hpp"
#include "faults.hpp"

namespace ctlpool::spec::waits {
namespace {

constexpr std::array kind_names{"dependent", "sleeper", "observer"};

struct Setup : RuleSetup<Twin> {
  explicit Setup(const Config& config)
      : RuleSetup(config, {config.number("Followers")}),
        kinds(config.subset("Kinds", {kind_names.begin(), kind_names.end()})) {
    if (constants.followers > most_followers)
      throw std::runtime_error("Followers must be at most 8");
  }

  [[nodiscard]] std::vector<Choice> choices(const State& /*state*/, Small /*thread*/,
                                            const Twin::Rule& rule) const {
    if (rule.name == "Change" && !kinds.contains("observer")) return {};
    if (rule.name == "Unlink" || rule.name == "TakeOwn" || rule.name == "Call") {
      return each_task(constants.followers);
    }
    if (rule.name != "Link") return {Choice()};
    std::vector<Choice> allowed;
    for (Small kind = 0; kind < Small{kind_names.size()}; ++kind) {
      if (kinds.contains(kind_names.at(kind))) allowed.push_back({kind});
    }
    return allowed;
  }

  [[nodiscard]] std::string text(const State& state) const {
    const auto follower = [](const Follower& one) {
      return record_of(one.calls, spelled(one.kind, kind_names), one.left,
                       spelled(one.place, std::array{"none", "linked", "taken"}),
                       spelled(one.saw, std::array{"nothing", "open", "over", "stale"}));
    };
    const auto thread = [](const Thread& one) {
      constexpr std::array places{"Idle",    "Look",          "ReadFollowers",
                                  "TakeAll", "ReadObservers", "TakeObservers"};
      return record_of(spelled(one.at, places), one.follower);
    };
    return spaced(sequence_of(std::span(state.followers).first(constants.followers), follower),
                  state.over, sequence_of(std::span(state.threads).first(threads), thread));
  }

  static const char* owed_in(const State& state) {
    return state.is_at_rest() ? nullptr : "WaitEnds";
  }

  static std::span<const WrongAction<Twin>> faults() { return wrong_actions; }
  static std::string describe(const State& state) { return state.over ? "over" : "pending"; }

  [[nodiscard]] std::vector<std::string> promises(
      const std::set<std::string_view>& /*actions*/) const {
    if (kinds == std::set<std::string>{"dependent"}) return {"ToldOnce"};
    return {"ToldOnce", "WaitEnds"};
  }

  std::set<std::string> kinds;
};

}  // namespace

int explore(std::span<const std::string> arguments) { return obey<RuleScenario<Setup>>(arguments); }

}  // namespace ctlpool::spec::waits
