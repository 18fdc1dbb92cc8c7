// SPDX-License-Identifier: MIT
// What a check leaves in $CTLPOOL_EVIDENCE_DIR.
#pragma once

#include <chrono>
#include <cstdlib>
#include <string>

#include "../../models/engine/json.hpp"

namespace ctlpool::spec {

namespace json = model::json;
using json::Fields;

class Evidence {
 public:
  /// Starts the clock.
  Evidence(std::string kind, std::string name) : kind_(std::move(kind)), name_(std::move(name)) {}

  /// Returns the check's exit code.
  [[nodiscard]] int conclude(bool passed, Fields fields) const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    json::write_entry(kind_, name_, passed, elapsed.count(), std::move(fields));
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
  }

 private:
  std::string kind_;
  std::string name_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ctlpool::spec
