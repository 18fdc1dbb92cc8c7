// SPDX-License-Identifier: MIT
// An earlier timer is set while a worker goes to sleep until a later one. Each runs on time.
#include "timer_trial.hpp"

namespace ctlpool::model::timer_against_sleep {

void run(const Options& options) {
  TimerTrial trial(options);
  trial.schedule_punctually(trial.job("late timer"), 9s);
  trial.schedule_punctually(trial.job("early timer"), 3s);
  trial.finish();
}

/// Time-outs that come at any moment make timers late, but never early or lost.
void with_timeouts() {
  TimerTrial trial({.core_size = 0, .keep_alive = 1s});
  trial.schedule(trial.job("first timer"), 0s);
  trial.schedule(trial.job("second timer"), 3s);
  trial.finish();
}

constexpr const char* promises = "NoStranding OneFate";

const Model plain_model({"timer_against_sleep",
                         promises,
                         {.preemptions = 4, .spurious = 1, .time_passes = true}},
                        [] { run({.core_size = 1}); });
const Model two_workers_model({"timer_against_sleep.two_workers",
                               promises,
                               {.preemptions = 4, .time_passes = true}},
                              [] { run({.core_size = 2}); });
const Model timeouts_model({"timer_against_sleep.timeouts",
                            promises,
                            {.preemptions = 4, .timeouts = 2, .time_passes = true}},
                           with_timeouts);

}  // namespace ctlpool::model::timer_against_sleep
