// SPDX-License-Identifier: MIT
// Explores the C++ twin on TLC's configuration files.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "evidence.hpp"
#include "explorer.hpp"
#include "graph.hpp"
#include "projection.hpp"
#include "scenario.hpp"

namespace {

using namespace ctlpool::spec;
using Step = Scenario::Step;
using Result = Exploration<Step>;

constexpr const char* usage =
    "usage: ctlpool_explore FILE.cfg                  check the promises\n"
    "       ctlpool_explore --count FILE.cfg [FAULT]  count the states, or the steps to a failure\n"
    "       ctlpool_explore --graph FILE.cfg          print each state and transition\n"
    "       ctlpool_explore --read FILE.cfg           print what the file says\n"
    "       ctlpool_explore --actions                 print the name of each action\n"
    "       ctlpool_explore --changes FILE.cfg...     print each distinct step, for the proofs\n";

std::string describe(const State& state) {
  std::string queue;
  for (const Small task : state.queue) queue += " " + std::to_string(task);
  return to_string(state.ctl.word()) + (queue.empty() ? "" : "  queued:" + queue);
}

void print_trace(const Scenario& scenario, const Result& result) {
  std::cout << result.broken << " is broken. A shortest trace:\n" << std::left;
  for (const Step& step : result.trace) {
    std::cout << "  " << std::setw(14) << scenario.thread_name(step.thread) << std::setw(22)
              << step.rule->name << describe(step.next) << '\n';
  }
}

std::string counterexample(const Scenario& scenario, const Result& result,
                           const std::string& name) {
  std::vector<Small> lanes;
  std::vector<std::string> threads;
  std::vector<std::string> steps;
  for (const Step& step : result.trace) {
    const auto lane = std::find(lanes.begin(), lanes.end(), step.thread) - lanes.begin();
    if (lane == std::ssize(lanes)) {
      lanes.push_back(step.thread);
      threads.push_back(scenario.thread_name(step.thread));
    }
    steps.push_back(json::object({{"thread", std::to_string(lane)},
                                  {"action", json::text(step.rule->name)},
                                  {"word", json::text(to_string(step.next.ctl.word()))}}));
  }
  return json::object({{"promise", json::text(result.broken)},
                       {"message", json::text("a shortest trace of the spec")},
                       {"replay", json::text("./run verify spec." + name)},
                       {"threads", json::texts(threads)},
                       {"steps", json::list(steps)}});
}

/// Only those that this search could have broken.
std::vector<std::string> promises_at_stake(const Scenario& scenario, bool terminated,
                                           bool awaited) {
  if (scenario.constants().jdk_rule) return {"NoStranding"};
  std::vector<std::string> promises{"CountExact", "WithinMax", "OneFate", "NoStranding"};
  if (scenario.constants().threads_first) promises.emplace_back("GrowsFirst");
  if (scenario.constants().keeps_order() && scenario.constants().tasks_each > 1) {
    promises.emplace_back("InOrder");
  }
  if (terminated) promises.insert(promises.end(), {"StateRises", "Drains", "Terminates"});
  if (awaited) promises.emplace_back("Joined");
  return promises;
}

std::string constants_of(const Config& config) {
  Fields constants;
  for (const auto& [name, value] : config.constants()) constants[name] = json::text(value);
  return json::object(constants);
}

void print_config(const Config& config) {
  const Scenario is_valid(config);
  std::cout << json::object(
                   {{"constants", constants_of(config)}, {"checks", json::texts(config.checks())}})
            << '\n';
}

int check(const std::string& path) {
  const std::string name = std::filesystem::path(path).stem();
  const Evidence evidence("spec", name);
  const Config config(path);
  const Scenario scenario(config);
  for (const auto& [keyword, line] : config.restrictions()) {
    std::cout << "line " << line << ": " << keyword << " is left to TLC; every state is searched\n";
  }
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
  std::cout << result.states << " distinct states, " << result.transitions
            << " transitions, at most " << workers << " workers started\n";

  std::vector<std::string> edge_list;
  for (const auto& [from, to, rule] : edges) {
    edge_list.push_back(json::object({{"from", json::text(to_string(from))},
                                      {"to", json::text(to_string(to))},
                                      {"action", json::text(rule->name)}}));
  }
  Fields fields{{"bounds", constants_of(config)},
                {"counts", json::object({{"states", std::to_string(result.states)},
                                         {"transitions", std::to_string(result.transitions)}})},
                {"promises", json::texts(promises_at_stake(scenario, terminated, awaited))},
                {"edges", json::list(edge_list)}};
  if (result.broken != nullptr) {
    print_trace(scenario, result);
    fields["counterexample"] = counterexample(scenario, result, name);
  }
  if (!scenario.constants().jdk_rule) return evidence.conclude(result.broken == nullptr, fields);

  const std::string note = "with the JDK's rule, the check is that a stranded task is found";
  std::cout << note << '\n';
  fields["note"] = json::text(note);
  return evidence.conclude(result.broken && result.broken == std::string("NoStranding"), fields);
}

void count(const Scenario& scenario) {
  const Result result = Explorer(scenario).run([](const State&, const Step&) {});
  const Fields fields = result.broken == nullptr
                            ? Fields{{"states", std::to_string(result.states)}}
                            : Fields{{"broken", json::text(result.broken)},
                                     {"steps", std::to_string(result.trace.size())}};
  std::cout << json::object(fields) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  std::ios::sync_with_stdio(false);
  std::string path;
  try {
    if (arguments.size() == 1 && !arguments[0].starts_with('-')) return check(path = arguments[0]);
    if (arguments.size() == 2 && arguments[0] == "--count") {
      count(Scenario(Config(path = arguments[1])));
    } else if (arguments.size() == 3 && arguments[0] == "--count") {
      const Config config(path = arguments[1]);
      count(Scenario(config, &find_fault(arguments[2])));
    } else if (arguments.size() == 2 && arguments[0] == "--graph") {
      print_graph(Scenario(Config(path = arguments[1])), std::cout);
    } else if (arguments.size() == 2 && arguments[0] == "--read") {
      print_config(Config(path = arguments[1]));
    } else if (arguments == std::vector<std::string>{"--actions"}) {
      for (const Rule& rule : all_rules()) std::cout << rule.name << '\n';
    } else if (arguments.size() >= 2 && arguments[0] == "--changes") {
      std::vector<Scenario> scenarios;
      for (const std::string& file : std::span(arguments).subspan(1)) {
        scenarios.emplace_back(Config(path = file));
      }
      path = arguments[0];
      print_projections(scenarios, std::cout);
    } else {
      std::cerr << usage;
      return 2;
    }
  } catch (const std::exception& error) {
    std::cerr << path << ": " << error.what() << '\n';
    return 2;
  }
}
