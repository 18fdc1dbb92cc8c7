// SPDX-License-Identifier: MIT
// An object of its own, so that the mutants' program can have its own two functions.
#include "parts.hpp"

#include "futures.hpp"
#include "groups.hpp"
#include "timers.hpp"
#include "waits.hpp"

namespace ctlpool::model {

void refine_futures() {
  observe(FutureTracker::observer());
  observe(WaitTracker::observer());
  observe(GroupTracker::observer());
}

void refine_timers() { observe(TimerTracker::observer()); }

}  // namespace ctlpool::model
