// SPDX-License-Identifier: MIT
// One of two sleepers watches the clock. When it takes a timer that never returns, or retires, the
// other must take over the watch.
#include "timer_trial.hpp"

namespace ctlpool::model::timer_watcher_hand_over {

void by_running(Duration second_delay) {
  TimerTrial trial({.core_size = 2});
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& second = trial.job("second timer");
  trial.schedule(trial.held_job("first timer"), 1s);
  trial.schedule_punctually(second, second_delay);
  second.await_start("NoStranding");
  trial.finish();
}

void by_retiring() {
  TimerTrial trial({.core_size = 2, .keep_alive = 1s, .allow_core_timeout = true});
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& job = trial.job("timer");
  trial.schedule_punctually(job, 5s);
  job.await_start("NoStranding");
  trial.finish();
}

void by_shrinking() {
  TimerTrial trial({.core_size = 2});
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& job = trial.job("timer");
  race(Actor("setter", [&] { trial.schedule_punctually(job, 5s); }),
       Actor("resizer", [&] { trial.resize(1, 1); }));
  job.await_start("NoStranding");
  trial.finish();
}

constexpr const char* promises = "NoStranding";

const Model plain_model({"timer_watcher_hand_over",
                         promises,
                         {.preemptions = 4, .time_passes = true}},
                        [] { by_running(2s); });
const Model same_time_model({"timer_watcher_hand_over.same_time",
                             promises,
                             {.preemptions = 4, .time_passes = true}},
                            [] { by_running(1s); });
const Model retiring_model({"timer_watcher_hand_over.retiring",
                            promises,
                            {.preemptions = 4, .time_passes = true}},
                           by_retiring);
const Model shrinking_model({"timer_watcher_hand_over.shrinking",
                             promises,
                             {.preemptions = 3, .time_passes = true}},
                            by_shrinking);

}  // namespace ctlpool::model::timer_watcher_hand_over
