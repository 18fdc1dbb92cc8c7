// SPDX-License-Identifier: MIT
// A twin that is made of rules, as something that the explorer can search.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "../rule.hpp"
#include "config.hpp"
#include "report.hpp"

namespace ctlpool::spec {

/// A wrong action, which is given the right one to build on. A script makes it in the TLA+.
template <class Twin>
struct WrongAction {
  std::string_view name;
  std::string_view action;
  Outcome (*perform)(const typename Twin::Move&, const typename Twin::Rule& right);
};

/// `Setup` is made from a Config, and has: Twin, `constants`, `threads`, `faults()`, and
///   choices(state, thread, rule)   with which the thread may try that rule there, if at all
///   thread_name(thread), text(state), describe(state)
///   promises(actions)              those that a search which took these actions could have broken
template <class Setup>
class RuleScenario {
 public:
  using Twin = typename Setup::Twin;
  using State = typename Twin::State;
  struct Step {
    Small thread;
    const typename Twin::Rule* rule;
    State next;
  };

  RuleScenario(const Config& config, const char* fault) : setup_(config) {
    if (fault == nullptr) return;
    for (const WrongAction<Twin>& known : Setup::faults()) {
      if (known.name == fault) fault_ = &known;
    }
    if (fault_ == nullptr) throw std::runtime_error(std::string("no fault is named ") + fault);
  }

  [[nodiscard]] State init() const { return Twin::init(setup_.constants); }

  void steps(const State& state, std::vector<Step>& out) const {
    for (Small thread = 0; thread < setup_.threads; ++thread) {
      for (const auto& rule : Twin::rules()) {
        if (rule.at != state.threads[thread].now()) continue;
        for (const Choice choice : setup_.choices(state, thread, rule)) {
          out.push_back({thread, &rule, state});
          const auto move = Twin::move(setup_.constants, out.back().next, thread, choice);
          const bool is_wrong = fault_ != nullptr && fault_->action == rule.name;
          if (!(is_wrong ? fault_->perform(move, rule) : rule.perform(move))) out.pop_back();
        }
      }
    }
  }

  [[nodiscard]] const char* broken_in(const State& state) const {
    return Twin::broken_in(setup_.constants, state);
  }
  [[nodiscard]] static const char* broken_by(const State& state, const Step& step) {
    return Twin::broken_by(state, step.thread, step.next);
  }
  // Calls never stop coming, so one can ask only that the way to rest stays open.
  static constexpr auto fairness = FairCycles::Fairness::strong;
  [[nodiscard]] static const char* owed_in(const State& state) {
    if constexpr (requires { Setup::owed_in(state); }) return Setup::owed_in(state);
    return nullptr;
  }
  [[nodiscard]] static bool is_due(const State& /*state*/, const Step& /*step*/) { return false; }
  [[nodiscard]] std::string thread_name(Small thread) const { return Setup::thread_name(thread); }

  // It is also its own Subject: see commands.hpp.

  static RuleScenario load(const Config& config, const char* fault) { return {config, fault}; }
  static auto rules() { return Twin::rules(); }
  static std::string text(const RuleScenario& self, const State& state) {
    return self.setup_.text(state);
  }
  static std::string word(const State& state) { return Setup::describe(state); }
  static std::string describe(const State& state) { return Setup::describe(state); }

  static int check(const Config& config, const std::string& name) {
    const Evidence evidence("spec", name);
    const RuleScenario scenario(config, nullptr);
    std::set<const typename Twin::Rule*> taken;
    const auto result = Explorer(scenario).run(
        [&](const State& /*before*/, const Step& step) { taken.insert(step.rule); });
    std::set<std::string_view> actions;
    for (const auto* rule : taken) actions.insert(rule->name);
    Fields fields = report<RuleScenario>(config, name, scenario, result);
    fields["promises"] = json::texts(scenario.setup_.promises(actions));
    return evidence.conclude(result.broken == nullptr, fields);
  }

 private:
  Setup setup_;
  const WrongAction<Twin>* fault_ = nullptr;
};

/// Values as graph.py flattens TLC's. A record lists them in the order of their names.
template <class... Values>
std::string spaced(const Values&... values) {
  std::string text;
  const auto add = [&]<class Value>(const Value& value) {
    if (!text.empty()) text += ' ';
    if constexpr (std::is_integral_v<Value>) {
      text += std::to_string(value);
    } else {
      text += value;
    }
  };
  (add(values), ...);
  return text;
}

template <class... Values>
std::string record_of(const Values&... values) {
  return spaced("[", values..., "]");
}

template <class Enum, class Names>
const char* spelled(Enum value, const Names& names) {
  return names.at(static_cast<std::size_t>(value));
}

/// The part of a Setup that is the same wherever all threads are alike.
template <class AnyTwin>
struct RuleSetup {
  using Twin = AnyTwin;

  RuleSetup(const Config& config, const typename Twin::Constants& given)
      : constants(given), threads(config.number("Threads")) {
    if (threads > typename Twin::State().threads.size()) {
      throw std::runtime_error("Threads must be at most 8");
    }
  }

  static std::string thread_name(Small thread) { return spaced("thread", thread + 1); }

  /// The constant Calls: with which actions a thread may begin a call.
  static std::set<std::string> calls_in(const Config& config) {
    std::vector<std::string> first_actions;
    for (const auto& rule : Twin::rules()) {
      if (rule.at == decltype(rule.at)()) first_actions.emplace_back(rule.name);
    }
    return config.subset("Calls", first_actions);
  }

  static std::vector<Choice> each_task(Small count) {
    std::vector<Choice> choices;
    for (Small task = 1; task <= count; ++task) choices.push_back({0, task});
    return choices;
  }

  typename Twin::Constants constants;
  Small threads;
};

template <class Items, class Show>
std::string sequence_of(const Items& items, Show show) {
  std::string text = "[";
  for (const auto& item : items) text = spaced(text, show(item));
  return text + " ]";
}

}  // namespace ctlpool::spec
