// SPDX-License-Identifier: MIT
// A configuration file of TLC's, as something the explorer can search: the protocol, and the
// calls that each client makes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "../twin/pool.hpp"

namespace ctlpool::spec {

class Scenario {
 public:
  using State = spec::State;
  struct Step {
    Small thread;
    const Rule* rule;
    State next;
  };

  /// Throws std::runtime_error if the file is unreadable or a constant is missing or invalid.
  explicit Scenario(const std::string& path);

  [[nodiscard]] State init() const { return spec::init(constants_); }
  void steps(const State& state, std::vector<Step>& out) const;

  [[nodiscard]] const char* broken_in(const State& state) const {
    return spec::broken_in(constants_, state);
  }
  [[nodiscard]] static const char* broken_by(const State& state, const Step& step) {
    return spec::broken_by(state, step.thread, step.next);
  }

  [[nodiscard]] const Constants& constants() const { return constants_; }
  /// The constants as the file spells them.
  [[nodiscard]] const std::map<std::string, std::string>& text() const { return text_; }
  [[nodiscard]] std::string thread_name(Small thread) const;

 private:
  struct Call {
    const Rule* rule;
    std::uint64_t choice;
  };

  [[nodiscard]] const std::string& value(const std::string& name) const;
  [[nodiscard]] Small number(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const;
  [[nodiscard]] std::vector<Call> owner_script(const std::string& name) const;
  [[nodiscard]] std::uint64_t last_choice(const Rule& rule) const;

  std::map<std::string, std::string> text_;
  Constants constants_;
  Small tasks_ = 0;
  std::vector<std::vector<Call>> scripts_;
};

}  // namespace ctlpool::spec
