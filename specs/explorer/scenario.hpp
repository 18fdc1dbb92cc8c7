// SPDX-License-Identifier: MIT
// A configuration file of TLC's, as something the explorer can search: the protocol, and the
// calls that each client makes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "../twin/pool.hpp"
#include "config.hpp"
#include "fair_cycles.hpp"
#include "faults.hpp"

namespace ctlpool::spec {

class Scenario {
 public:
  using State = spec::State;
  struct Step {
    Small thread;
    const Rule* rule;
    State next;
  };

  /// Throws std::runtime_error if a constant is missing or invalid.
  explicit Scenario(const Config& config, const Fault* fault = nullptr);

  [[nodiscard]] State init() const { return spec::init(constants_); }
  void steps(const State& state, std::vector<Step>& out) const;

  [[nodiscard]] const char* broken_in(const State& state) const {
    return spec::broken_in(constants_, state);
  }
  [[nodiscard]] const char* broken_by(const State& state, const Step& step) const {
    return spec::broken_by(constants_, state, step.thread, *step.rule, step.next);
  }
  static constexpr auto fairness = FairCycles::Fairness::weak;
  [[nodiscard]] static const char* owed_in(const State& state) { return spec::owed_in(state); }
  [[nodiscard]] static bool is_due(const State& state, const Step& step) {
    return spec::is_due(state, step.thread, *step.rule);
  }

  [[nodiscard]] const Constants& constants() const { return constants_; }
  [[nodiscard]] Small tasks() const { return tasks_; }
  [[nodiscard]] std::string thread_name(Small thread) const;

 private:
  struct Call {
    const Rule* rule;
    std::function<std::uint64_t(Limits)> choice;  ///< Given the limits when it is made.
  };

  void add_owner(const Config& config, const std::string& calls);
  [[nodiscard]] std::uint64_t last_choice(const Rule& rule) const;

  const Fault* fault_;
  Constants constants_;
  Small tasks_ = 0;
  std::vector<std::vector<Call>> scripts_;
};

}  // namespace ctlpool::spec
