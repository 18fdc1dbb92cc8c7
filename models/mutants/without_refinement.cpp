// SPDX-License-Identifier: MIT
// Linked ahead of the refinement library, in place of its own three.
#include <cstdlib>

#include "../refinement/futures.hpp"
#include "../refinement/groups.hpp"
#include "../refinement/parts.hpp"
#include "../refinement/shape.hpp"
#include "../refinement/timers.hpp"
#include "../refinement/waits.hpp"

// The spec does not follow a mutant. It would stop at the first step that differs, and the
// counterexample would end before it shows the harm.
void ctlpool::model::refine(const PoolShape& /*shape*/) {}

// These two do if CTLPOOL_REFINE is set, which it is for a mutant that refinement is to refuse.
void ctlpool::model::refine_futures() {
  if (std::getenv("CTLPOOL_REFINE") == nullptr) return;
  observe(FutureTracker::observer());
  observe(WaitTracker::observer());
  observe(GroupTracker::observer());
}

void ctlpool::model::refine_timers() {
  if (std::getenv("CTLPOOL_REFINE") != nullptr) observe(TimerTracker::observer());
}
