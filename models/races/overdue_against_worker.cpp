// SPDX-License-Identifier: MIT
// Two timers whose times have passed are set, the later first, while the only worker is busy.
#include "timer_trial.hpp"

namespace ctlpool::model::overdue_against_worker {

void run() {
  TimerTrial trial({.core_size = 1});
  Job& blocker = trial.job("blocker");
  Job& later = trial.job("later timer");
  Job& earlier = trial.job("earlier timer");
  blocker.action = [&] { blocker.released.wait(); };
  later.action = [&] { expect(earlier.runs.read() == 1, "NeverEarly: a later timer went first"); };
  set_up([&] { trial.schedule(blocker, 0s); });
  advance_clock(3s);
  trial.schedule(later, -1s);
  trial.schedule(earlier, -2s);
  blocker.released.open();
  later.await_start("NoStranding");
  trial.finish();
}

const Model plain_model({"overdue_against_worker", "NeverEarly", {.preemptions = 2}}, run);

}  // namespace ctlpool::model::overdue_against_worker
