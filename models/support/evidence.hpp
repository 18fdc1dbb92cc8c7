// SPDX-License-Identifier: MIT
// A result as JSON, for the report of `./run verify`.
#pragma once

#include <string>

#include "check.hpp"

namespace ctlpool::model {

/// Writes model.NAME.json, and refinement.NAME.json if the executions were observed.
/// Throws std::runtime_error if it cannot.
void write_evidence(const std::string& folder, const Description& model, const Effort& effort,
                    const Result& result, const std::string& replay_command);

}  // namespace ctlpool::model
