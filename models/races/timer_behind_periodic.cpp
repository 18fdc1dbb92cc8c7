// SPDX-License-Identifier: MIT
// A timer that is set behind a periodic task's next run wakes nobody. That run never returns, so
// queueing it must have woken the other worker.
#include "timer_trial.hpp"

namespace ctlpool::model::timer_behind_periodic {

void run() {
  TimerTrial trial({.core_size = 2});
  Gate first_run_ends;
  Job& periodic = trial.job("periodic task");
  periodic.is_periodic = true;
  periodic.action = [&] {
    (periodic.runs.read() == 1 ? first_run_ends : periodic.released).wait();
  };
  set_up([&] {
    trial->prestart_all_core_threads();
    periodic.record(trial->schedule_at_fixed_rate(0s, 1s, periodic.body()));
  });
  advance_clock(1s);
  first_run_ends.open();
  Job& timer = trial.job("timer");
  trial.schedule(timer, 1s);
  timer.await_start("NoStranding");
  trial->shutdown();
  trial.finish();
}

constexpr const char* promises = "NoStranding";
const Model plain_model(
    {"timer_behind_periodic", promises, {.preemptions = 2, .time_passes = true}}, run);

}  // namespace ctlpool::model::timer_behind_periodic
