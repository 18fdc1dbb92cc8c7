// SPDX-License-Identifier: MIT
// Runs every model with and without the search's reductions. Two executions end with the same
// history exactly if they differ only in the order of independent steps, so the sets must be equal.
#include <algorithm>
#include <cstdlib>
#include <ctlpool/model/check.hpp>
#include <ctlpool/model/execution.hpp>
#include <iostream>
#include <set>

namespace ctlpool::model::reduction_check {

const Model* subject = nullptr;
std::set<std::uint64_t> endings;

void run_and_keep_ending() {
  subject->run_scenario();
  const Untracked untracked;
  endings.insert(detail::execution.self().history);  // it has joined every other thread
}

bool loses_nothing(const Model& model, unsigned most_preemptions) {
  const unsigned preemptions =
      std::min(most_preemptions, model.description().bounds.preemptions - 1);
  subject = &model;
  const Model keeper(model.description(), run_and_keep_ending);
  const Result full =
      check(keeper, {.preemptions = preemptions, .time_limit = 600, .reduce = false});
  const std::set<std::uint64_t> all = std::exchange(endings, {});
  const Result reduced = check(keeper, {.preemptions = preemptions});
  const std::set<std::uint64_t> kept = std::exchange(endings, {});

  const bool same = !full.failure && !reduced.failure && all == kept;
  std::cout << (same ? "pass " : "FAIL ") << model.description().name << ": " << all.size()
            << " histories in " << full.executions << " executions; reduced, " << kept.size()
            << " in " << reduced.executions << std::endl;
  return same;
}

}  // namespace ctlpool::model::reduction_check

int main() {
  const unsigned preemptions = std::getenv("CTLPOOL_DEEP") != nullptr ? 2 : 1;
  bool passed = true;
  for (const auto* model : ctlpool::model::all_models()) {
    passed = ctlpool::model::reduction_check::loses_nothing(*model, preemptions) && passed;
  }
  return passed ? 0 : 1;
}
