// SPDX-License-Identifier: MIT
// The harness's own tests plant a bug, or a near miss, and say what the harness must make of it.
#pragma once

#include <ctlpool/model/check.hpp>
#include <ctlpool/model/model.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace ctlpool::model::selftest {

inline constexpr auto never = std::chrono::steady_clock::time_point::max();

struct Test {
  Test(const char* test_name, void (*test_body)()) : name(test_name), body(test_body) {
    all().push_back(this);
  }
  static std::vector<const Test*>& all() {
    static std::vector<const Test*> tests;
    return tests;
  }
  const char* name;
  void (*body)();
};

inline void require(bool holds, const std::string& what, Site site = {}) {
  if (!holds) throw std::runtime_error("line " + std::to_string(site.line) + ": " + what);
}

inline Result search(void (*scenario)(), const Bounds& bounds = {}) {
  const Model model({.name = "selftest", .promises = "Default Other", .bounds = bounds}, scenario);
  return check(model, {.preemptions = bounds.preemptions});
}

inline std::string verdict(const Result& result) {
  return result.failure ? result.failure->promise + ": " + result.failure->message : "passes";
}

inline void must_report(const std::string& text, void (*scenario)(), const Bounds& bounds = {},
                        Site site = {}) {
  const std::string seen = verdict(search(scenario, bounds));
  require(seen.find(text) != std::string::npos && seen.find("not on replay") == std::string::npos,
          "expected '" + text + "', got '" + seen + "'", site);
}

inline void must_pass(void (*scenario)(), const Bounds& bounds = {}, Site site = {}) {
  must_report("passes", scenario, bounds, site);
}

}  // namespace ctlpool::model::selftest
