// SPDX-License-Identifier: MIT
// Each choice of AfterShutdown, while a periodic task goes back into the queue.
#include "timer_trial.hpp"

namespace ctlpool::model::kept_timer_against_shutdown {

void run() {
  const AfterShutdown keeps{.keep_one_shots = choose(2) == 1, .keep_periodic = choose(2) == 1};
  TimerTrial trial({.core_size = 1}, keeps);
  Job& periodic = trial.held_job("periodic task");
  periodic.is_periodic = true;
  Job& due = trial.job("timer that is due");
  Job& later = trial.job("later timer");
  set_up([&] {
    periodic.record(trial->schedule_at_fixed_rate(0s, 10s, periodic.body()));
    trial.schedule(due, 0s);
    trial.schedule(later, 5s);
  });
  periodic.released.open();
  trial->shutdown();
  settle();
  advance_clock(10s);
  settle();
  expect(periodic.future.is_cancelled() != keeps.keep_periodic,
         "Drains: keep_periodic was not obeyed");
  periodic.future.cancel();
  trial.finish();
  expect(due.runs.read() == 1, "Drains: a timer that was due did not run");
  expect((later.runs.read() == 1) == keeps.keep_one_shots, "Drains: keep_one_shots was not obeyed");
  expect(periodic.runs.read() == (keeps.keep_periodic ? 2 : 1),
         "Drains: the series ran the wrong number of times");
}

constexpr const char* promises = "Drains Terminates OneFate FuturesResolve";

const Model plain_model({"kept_timer_against_shutdown", promises, {.preemptions = 4}}, run);

}  // namespace ctlpool::model::kept_timer_against_shutdown
