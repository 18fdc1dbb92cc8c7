// SPDX-License-Identifier: MIT
// Below the core size, a timer that is due gets a worker whenever the others are busy.
#include "timer_trial.hpp"

namespace ctlpool::model::timer_against_busy_worker {

/// The first timer holds its worker until the second has started.
void run(Duration first_delay, Duration keep_alive) {
  TimerTrial trial({.core_size = 2, .keep_alive = keep_alive, .allow_core_timeout = true});
  Job& first = trial.held_job("first timer");
  Job& second = trial.job("second timer");
  trial.schedule(first, first_delay);
  trial.schedule(second, 3s);
  second.await_start("NoStranding");
  trial.finish();
}

/// The idle worker times out as the timer is set.
void against_timeout() {
  TimerTrial trial({.core_size = 2, .keep_alive = 1s, .allow_core_timeout = true});
  Job& timer = trial.job("timer");
  set_up([&] {
    trial.schedule(trial.held_job("running timer"), 0s);
    trial->prestart_all_core_threads();
  });
  trial.schedule(timer, 0s);
  timer.await_start("NoStranding");
  trial.finish();
}

void one_timer() {
  TimerTrial trial({.core_size = 3});
  Job& timer = trial.job("timer");
  trial.schedule(timer, std::chrono::seconds(choose(2)));
  timer.await_start("NoStranding");
  expect(trial->stats().largest_pool_size == 1, "WithinMax: one timer started two workers");
  trial.finish();
}

constexpr const char* promises = "NoStranding";

const Model later_model({"timer_against_busy_worker.later",
                         promises,
                         {.preemptions = 2, .time_passes = true}},
                        [] { run(2s, 1s); });
const Model at_once_model({"timer_against_busy_worker.at_once",
                           promises,
                           {.preemptions = 2, .time_passes = true}},
                          [] { run(0s, 2s); });
const Model timeout_model({"timer_against_busy_worker.timeout",
                           promises,
                           {.preemptions = 3, .timeouts = 1}},
                          against_timeout);
const Model one_model({"timer_against_busy_worker.one_timer",
                       promises,
                       {.preemptions = 3, .time_passes = true}},
                      one_timer);

}  // namespace ctlpool::model::timer_against_busy_worker
