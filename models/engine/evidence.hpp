// SPDX-License-Identifier: MIT
// A result as JSON, for the report of `./run verify`.
#pragma once

#include <optional>
#include <string>

#include "counterexample.hpp"

namespace ctlpool::model {

using Counts = std::vector<std::pair<std::string, std::uint64_t>>;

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

/// To $CTLPOOL_EVIDENCE_DIR, if that is set. Throws std::runtime_error if it cannot.
void write_evidence(const Evidence& evidence);

}  // namespace ctlpool::model
