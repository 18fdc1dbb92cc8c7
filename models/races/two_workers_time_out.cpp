// SPDX-License-Identifier: MIT
// Two idle workers each see one worker too many. Exactly one of them leaves.
#include "trial.hpp"

namespace ctlpool::model::two_workers_time_out {

void run() {
  Trial trial({.core_size = 1, .max_size = 2, .keep_alive = 1s, .queue = Queue::handoff()});
  set_up([&] {
    Job& a = trial.held_job("task a");
    Job& b = trial.held_job("task b");
    trial.execute(a);
    trial.execute(b);
    a.released.open();
    b.released.open();
  });
  advance_clock(1s);
  settle();
  expect(Trial::permits() >= 1, "WithinMax: a time-out took the pool below its core size");
  expect(Trial::permits() == 1, "WithinMax: a surplus worker outlived its keep-alive");
  trial.finish();
}

constexpr const char* promises = "WithinMax CountExact Joined";

const Model plain_model({"two_workers_time_out", promises, {.preemptions = 4, .spurious = 1}}, run);

}  // namespace ctlpool::model::two_workers_time_out
