// SPDX-License-Identifier: MIT
// A's timer takes the only permit, B's counts on it, and threads fail to start. Each timer is
// refused, run, or cancelled with the cause.
#include "timer_trial.hpp"

namespace ctlpool::model::timer_against_failed_start {

void run() {
  TimerTrial trial({.core_size = 1});
  Job& a = trial.job("timer a");
  Job& b = trial.job("timer b");
  race(Actor("setter a", [&] { trial.schedule_unless_refused(a, 0s); }),
       Actor("setter b", [&] { trial.schedule_unless_refused(b, 0s); }));
  trial.finish();
}

constexpr const char* promises = "NoStranding OneFate FuturesResolve";
const Model plain_model(
    {"timer_against_failed_start", promises, {.preemptions = 2, .start_failures = 2}}, run);

}  // namespace ctlpool::model::timer_against_failed_start
