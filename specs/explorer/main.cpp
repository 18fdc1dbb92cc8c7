// SPDX-License-Identifier: MIT
// Explores the C++ twin on TLC's configuration files.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "commands.hpp"
#include "evidence.hpp"
#include "explorer.hpp"
#include "graph.hpp"
#include "parts.hpp"
#include "projection.hpp"
#include "report.hpp"
#include "scenario.hpp"

namespace {

using namespace ctlpool::spec;
using Step = Scenario::Step;
using Result = Exploration<Step>;

struct PoolSubject {
  using Scenario = ctlpool::spec::Scenario;

  static Scenario load(const Config& config, const char* fault) {
    return Scenario(config, fault != nullptr ? &find_fault(fault) : nullptr);
  }
  static std::span<const Rule> rules() { return all_rules(); }
  static std::string text(const Scenario& scenario, const State& state) {
    return state_text(scenario, state);
  }
  static std::string word(const State& state) { return to_string(state.ctl.word()); }
  static std::string describe(const State& state) {
    std::string queue;
    for (const Small task : state.queue) queue += " " + std::to_string(task);
    return word(state) + (queue.empty() ? "" : "  queued:" + queue);
  }
  static int check(const Config& config, const std::string& name);
};

/// Only those that this search could have broken.
std::vector<std::string> promises_at_stake(const Scenario& scenario, bool terminated,
                                           bool awaited) {
  if (scenario.constants().jdk_rule) return {"NoStranding"};
  std::vector<std::string> promises{"CountExact", "WithinMax", "OneFate", "HasCause",
                                    "NoStranding"};
  if (scenario.constants().threads_first) promises.emplace_back("GrowsFirst");
  if (scenario.constants().keeps_order() && scenario.constants().tasks_each > 1) {
    promises.emplace_back("InOrder");
  }
  if (scenario.constants().may_block) promises.emplace_back("FindsRoom");
  if (scenario.constants().waits_idle) promises.insert(promises.end(), {"IdleIsTrue", "SeesIdle"});
  if (terminated) promises.insert(promises.end(), {"StateRises", "Drains", "Terminates"});
  if (awaited) promises.emplace_back("Joined");
  return promises;
}

int PoolSubject::check(const Config& config, const std::string& name) {
  const Evidence evidence("spec", name);
  const Scenario scenario(config);
  std::set<std::tuple<Phase, Phase, const Rule*>> edges;
  bool terminated = false;
  bool awaited = false;
  int workers = 0;
  const Result result = Explorer(scenario).run([&](const State& before, const Step& step) {
    const Phase after = step.next.ctl.state;
    if (before.ctl.state != after) edges.emplace(before.ctl.state, after, step.rule);
    terminated = terminated || after == Phase::terminated;
    awaited = awaited || step.next.awaited;
    workers = std::max(workers, step.next.threads.size() - scenario.constants().clients);
  });
  std::cout << "at most " << workers << " workers started\n";

  std::vector<std::string> edge_list;
  for (const auto& [from, to, rule] : edges) {
    edge_list.push_back(json::object({{"from", json::text(to_string(from))},
                                      {"to", json::text(to_string(to))},
                                      {"action", json::text(rule->name)}}));
  }
  Fields fields = report<PoolSubject>(config, name, scenario, result);
  fields["promises"] = json::texts(promises_at_stake(scenario, terminated, awaited));
  fields["edges"] = json::list(edge_list);
  if (!scenario.constants().jdk_rule) return evidence.conclude(result.broken == nullptr, fields);

  const std::string note = "with the JDK's rule, the check is that a stranded task is found";
  std::cout << note << '\n';
  fields["note"] = json::text(note);
  return evidence.conclude(result.broken && result.broken == std::string("NoStranding"), fields);
}

void print_changes(std::span<const std::string> files) {
  std::vector<Scenario> scenarios;
  for (const std::string& file : files) {
    scenarios.push_back(on_file(file, [](const Config& config) { return Scenario(config); }));
  }
  print_projections(scenarios, std::cout);
}

int run(std::span<const std::string> arguments) {
  std::string spec = "pool";
  if (arguments.size() >= 2 && arguments[0] == "--spec") {
    spec = arguments[1];
    arguments = arguments.subspan(2);
  }
  if (spec == "futures") return futures::explore(arguments);
  if (spec == "timers") return timers::explore(arguments);
  if (spec == "waits") return waits::explore(arguments);
  if (spec == "groups") return groups::explore(arguments);
  if (spec != "pool") return print_usage();
  if (arguments.size() < 2 || arguments[0] != "--changes") return obey<PoolSubject>(arguments);
  print_changes(arguments.subspan(1));
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    return run(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
