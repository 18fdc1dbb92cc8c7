// SPDX-License-Identifier: MIT
// What a search of any spec has found: on the terminal, and as evidence.
#pragma once

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "config.hpp"
#include "evidence.hpp"
#include "explorer.hpp"

namespace ctlpool::spec {

inline std::string constants_of(const Config& config) {
  Fields constants;
  for (const auto& [name, value] : config.constants()) constants[name] = json::text(value);
  return json::object(constants);
}

template <class Subject, class Scenario, class Result>
void print_trace(const Scenario& scenario, const Result& result) {
  std::cout << result.broken << " is broken. A shortest trace"
            << (result.never_ends ? ", after which the threads may go round for ever" : "") << ":\n"
            << std::left;
  for (const auto& step : result.trace) {
    std::cout << "  " << std::setw(14) << scenario.thread_name(step.thread) << std::setw(22)
              << step.rule->name << Subject::describe(step.next) << '\n';
  }
}

template <class Subject, class Scenario, class Result>
std::string counterexample(const Scenario& scenario, const Result& result,
                           const std::string& name) {
  std::vector<unsigned> lanes;
  std::vector<std::string> threads;
  std::vector<std::string> steps;
  for (const auto& step : result.trace) {
    const auto lane = std::find(lanes.begin(), lanes.end(), step.thread) - lanes.begin();
    if (lane == std::ssize(lanes)) {
      lanes.push_back(step.thread);
      threads.push_back(scenario.thread_name(step.thread));
    }
    steps.push_back(json::object({{"thread", std::to_string(lane)},
                                  {"action", json::text(step.rule->name)},
                                  {"word", json::text(Subject::word(step.next))}}));
  }
  return json::object({{"promise", json::text(result.broken)},
                       {"message", json::text("a shortest trace of the spec")},
                       {"replay", json::text("./run verify spec." + name)},
                       {"threads", json::texts(threads)},
                       {"steps", json::list(steps)}});
}

/// Prints the result, and returns its evidence but for the promises.
template <class Subject, class Scenario, class Result>
Fields report(const Config& config, const std::string& name, const Scenario& scenario,
              const Result& result) {
  std::cout << result.states << " distinct states, " << result.transitions << " transitions\n";
  Fields fields{{"bounds", constants_of(config)},
                {"counts", json::object({{"states", std::to_string(result.states)},
                                         {"transitions", std::to_string(result.transitions)}})}};
  if (result.broken != nullptr) {
    print_trace<Subject>(scenario, result);
    fields["counterexample"] = counterexample<Subject>(scenario, result, name);
  }
  return fields;
}

}  // namespace ctlpool::spec
