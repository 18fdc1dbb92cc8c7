// SPDX-License-Identifier: MIT
// The explorer's command line, for any spec. A `Subject` has these static members:
//
//   load(config, fault or null)   a Scenario, which is what Explorer searches
//   rules()                       each has the `name` of an action
//   text(scenario, state)         as graph.py flattens a state of TLC's
//   word(state), describe(state)  for a counterexample, in the evidence and on the terminal
//   check(config, name)           checks the promises, and returns the exit code
#pragma once

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>

#include "config.hpp"
#include "explorer.hpp"
#include "report.hpp"

namespace ctlpool::spec {

inline int print_usage() {
  std::cerr << "usage: ctlpool_explore [--spec pool|futures|timers|waits|groups] COMMAND\n"
               "  FILE.cfg                  check the promises\n"
               "  --count FILE.cfg [FAULT]  count the states, or the steps to a failure\n"
               "  --graph FILE.cfg          print each state and transition\n"
               "  --read FILE.cfg           print what the file says\n"
               "  --actions                 print the name of each action\n"
               "  --changes FILE.cfg...     print the pool's distinct steps, for the proofs\n";
  return 2;
}

/// Calls `use(config)`, and puts the path before any error.
template <class Use>
auto on_file(const std::string& path, Use use) {
  try {
    return use(Config(path));
  } catch (const std::exception& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

template <class Scenario>
void print_count(const Scenario& scenario) {
  const auto result = Explorer(scenario).run([](const auto& /*before*/, const auto& /*step*/) {});
  Fields fields = result.broken == nullptr ? Fields{{"states", std::to_string(result.states)}}
                                           : Fields{{"broken", json::text(result.broken)}};
  if (result.broken != nullptr && !result.never_ends) {
    fields["steps"] = std::to_string(result.trace.size());
  }
  std::cout << json::object(fields) << '\n';
}

/// A line `state TEXT` for each state, the first being the initial one, and a line
/// `step FROM TO THREAD ACTION` for each transition. States count from 0, and threads from 1.
template <class Subject, class Scenario>
void print_graph(const Scenario& scenario) {
  StateSet<typename Scenario::State> states;
  const auto number_of = [&](const auto& state) {
    const auto [number, is_new] = states.insert(state);
    if (is_new) std::cout << "state " << Subject::text(scenario, state) << '\n';
    return number;
  };
  number_of(scenario.init());
  const auto result = Explorer(scenario).run([&](const auto& before, const auto& step) {
    const auto to = number_of(step.next);
    std::cout << "step " << number_of(before) << ' ' << to << ' ' << step.thread + 1 << ' '
              << step.rule->name << '\n';
  });
  if (result.broken != nullptr) throw std::runtime_error(std::string(result.broken) + " is broken");
}

template <class Subject>
int check_file(const std::string& path) {
  return on_file(path, [&](const Config& config) {
    for (const auto& [keyword, line] : config.restrictions()) {
      std::cout << "line " << line << ": " << keyword
                << " is left to TLC; every state is searched\n";
    }
    return Subject::check(config, std::filesystem::path(path).stem());
  });
}

/// Returns the exit code. Throws std::runtime_error if a file or a fault is not right.
template <class Subject>
int obey(std::span<const std::string> arguments) {
  const std::string command = arguments.empty() ? "-" : arguments[0];
  if (arguments.size() == 1 && !command.starts_with('-')) return check_file<Subject>(command);
  if (arguments.size() == 1 && command == "--actions") {
    for (const auto& rule : Subject::rules()) std::cout << rule.name << '\n';
    return EXIT_SUCCESS;
  }
  const bool has_fault = arguments.size() == 3 && command == "--count";
  const bool is_known = command == "--count" || command == "--graph" || command == "--read";
  if (!has_fault && !(is_known && arguments.size() == 2)) return print_usage();
  on_file(arguments[1], [&](const Config& config) {
    const auto scenario = Subject::load(config, has_fault ? arguments[2].c_str() : nullptr);
    if (command == "--count") return print_count(scenario);
    if (command == "--graph") return print_graph<Subject>(scenario);
    std::cout << json::object({{"constants", constants_of(config)},
                               {"checks", json::texts(config.checks())}})
              << '\n';
  });
  return EXIT_SUCCESS;
}

}  // namespace ctlpool::spec
