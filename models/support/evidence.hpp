// SPDX-License-Identifier: MIT
// A result as JSON, for the report of `./run verify`.
#pragma once

#include <optional>
#include <string>

#include "counterexample.hpp"
#include "observer.hpp"

namespace ctlpool::model {

struct Evidence {
  std::string kind;
  std::string name;
  bool passed = false;
  Counts bounds{};
  Counts counts{};
  double seconds = 0;
  std::string promises{};  ///< Separated by spaces.
  std::string note{};
  std::optional<Counterexample> failure{};
  std::string replay_command{};
};

/// Writes KIND.NAME.json. Throws std::runtime_error if it cannot.
void write_evidence(const std::string& folder, const Evidence& evidence);

}  // namespace ctlpool::model
