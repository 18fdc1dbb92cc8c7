// SPDX-License-Identifier: MIT
// A configuration of Futures.tla, and the twin's states as TLC spells them.
#include <array>
#include <set>
#include <stdexcept>
#include <vector>

#include "../explorer/commands.hpp"
#include "../explorer/parts.hpp"
#include "../explorer/rule_scenario.hpp"
#include "faults.hpp"
#include "twin.hpp"

namespace ctlpool::spec::futures {
namespace {

constexpr std::array phases{"queued",   "disowned", "running", "running_outside",
                            "last_run", "settling", "done",    "cancelled"};
constexpr std::array entries{"pooled", "outside", "spent", "gone", "promised", "claimed"};
constexpr std::array places{
    "Idle",    "RunBody",  "RunEnded",  "EndSeriesCas", "ReleaseLast", "CancelCas",   "LastRunCas",
    "SayTrue", "SayFalse", "SayEither", "DropCas",      "WriteEnding", "WriteEither", "Publish"};

struct Setup : RuleSetup<Twin> {
  explicit Setup(const Config& config)
      : RuleSetup(config, {config.flag("Periodic"), config.flag("Composed")}),
        calls(calls_in(config)) {
    if (constants.periodic && constants.composed) {
      throw std::runtime_error("a Composed future has no task that could be Periodic");
    }
  }

  [[nodiscard]] std::vector<Choice> choices(const State& /*state*/, Small /*thread*/,
                                            const Twin::Rule& rule) const {
    if (rule.at == At::idle && !calls.contains(std::string(rule.name))) return {};
    if (rule.at == At::write_ending || rule.name != "WriteEnding") {
      return {Choice()};
    }
    return {{static_cast<Small>(Phase::done)}, {static_cast<Small>(Phase::cancelled)}};
  }

  [[nodiscard]] std::string text(const State& future) const {
    return spaced(
        record_of(future.cancelled, spelled(future.entry, entries), spelled(future.phase, phases),
                  spelled(future.result, phases), future.runs),
        sequence_of(std::span(future.threads).first(threads), [](const Thread& thread) {
          return record_of(spelled(thread.at, places), thread.cancels,
                           spelled(thread.seen, phases));
        }));
  }

  static std::span<const WrongAction<Twin>> faults() { return wrong_actions; }
  static std::string describe(const State& future) { return spelled(future.phase, phases); }

  static std::vector<std::string> promises(const std::set<std::string_view>& actions) {
    std::vector<std::string> names;
    if (actions.contains("Publish")) names = {"FuturesResolve", "EndIsFinal"};
    if (actions.contains("RunBody")) names.insert(names.end(), {"RunsOnce", "HasCause"});
    return names;
  }

  std::set<std::string> calls;
};

}  // namespace

int explore(std::span<const std::string> arguments) { return obey<RuleScenario<Setup>>(arguments); }

}  // namespace ctlpool::spec::futures
