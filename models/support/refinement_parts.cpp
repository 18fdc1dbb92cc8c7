// SPDX-License-Identifier: MIT
// An object of its own, so that the mutants' program can have its own two functions.
#include "refinement_parts.hpp"

#include "refinement_futures.hpp"
#include "refinement_groups.hpp"
#include "refinement_timers.hpp"
#include "refinement_waits.hpp"

namespace ctlpool::model {

void refine_futures() {
  observe(FutureTracker::observer());
  observe(WaitTracker::observer());
  observe(GroupTracker::observer());
}

void refine_timers() { observe(TimerTracker::observer()); }

}  // namespace ctlpool::model
