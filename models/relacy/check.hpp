// SPDX-License-Identifier: MIT
// Checks one model. The runner is built on this, and so are the harness's own tests.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../engine/counterexample.hpp"
#include "model.hpp"
#include "observer.hpp"

namespace ctlpool::model {

struct Effort {
  unsigned preemptions = 2;
  std::uint64_t random_executions = 0;
  std::uint64_t seed = 1;
  unsigned time_limit = 120;  ///< In CPU seconds. Reaching it is a failure.
  bool reduce = true;         ///< Skip executions that only reorder independent steps.
};

struct Result {
  std::optional<Counterexample> failure;
  std::uint64_t executions = 0;  ///< Of the systematic search.
  std::uint64_t states = 0;
  std::uint64_t random_executions = 0;
  std::optional<Counts> observed;  ///< If the scenario attached an Observer.
  double seconds = 0;              ///< Of CPU time.
  std::string observed_promises{};
};

/// In order of name. Throws std::invalid_argument if two share one.
[[nodiscard]] std::vector<const Model*> all_models();

/// Searches with 0, 1, ... preemptions, so that a failure has as few as possible; then at random.
[[nodiscard]] Result check(const Model& model, const Effort& effort);

/// Runs one execution, and keeps every step of a failure.
/// Throws std::invalid_argument if `schedule` is not one of this model's.
[[nodiscard]] Result replay(const Model& model, std::string_view schedule);

}  // namespace ctlpool::model
