// SPDX-License-Identifier: MIT
// A configuration of Groups.tla, and the twin's states as TLC spells them.
#include <array>
#include <set>
#include <stdexcept>
#include <vector>

#include "../explorer/commands.hpp"
#include "../explorer/parts.hpp"
#include "faults.hpp"

namespace ctlpool::spec::groups {
namespace {

struct Setup : RuleSetup<Twin> {
  explicit Setup(const Config& config)
      : RuleSetup(config, {config.number("Tasks"), config.number("Failures")}),
        calls(calls_in(config)) {
    if (constants.tasks > most_tasks) throw std::runtime_error("Tasks must be at most 18");
  }

  [[nodiscard]] std::vector<Choice> choices(const State& /*state*/, Small /*thread*/,
                                            const Twin::Rule& rule) const {
    if (rule.at == At::idle && !calls.contains(std::string(rule.name))) return {};
    if (rule.name == "Take" || rule.name == "Finish") return each_task(constants.tasks);
    if (rule.name == "EndWait") return {{0}, {1}};
    return {Choice()};
  }

  [[nodiscard]] std::string text(const State& group) const {
    const auto task = [](Stage stage) {
      return spelled(stage, std::array{"none", "posted", "taken", "finished"});
    };
    const auto thread = [](const Thread& one) {
      constexpr std::array places{"Idle",   "Waiting", "ReadCancelled",
                                  "Report", "Reset",   "ReadFailures"};
      return record_of(spelled(one.at, places), one.before, one.clear, one.covers, one.owed);
    };
    return spaced(
        record_of(group.cancelled, group.count, group.error, group.failures, group.thrown),
        sequence_of(std::span(group.tasks).first(constants.tasks), task),
        sequence_of(std::span(group.threads).first(threads), thread));
  }

  static std::span<const WrongAction<Twin>> faults() { return wrong_actions; }
  static std::string describe(const State& group) { return spaced(group.count, "unfinished"); }

  static std::vector<std::string> promises(const std::set<std::string_view>& actions) {
    if (!actions.contains("Fail")) return {"GroupWaits"};
    return {"GroupWaits", "SeesFailure"};
  }

  std::set<std::string> calls;
};

}  // namespace

int explore(std::span<const std::string> arguments) { return obey<RuleScenario<Setup>>(arguments); }

}  // namespace ctlpool::spec::groups
