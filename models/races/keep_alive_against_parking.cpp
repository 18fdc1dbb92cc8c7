// SPDX-License-Identifier: MIT
// set_keep_alive() meets a worker that is going to sleep. It must leave at the new time exactly.
#include "trial.hpp"

namespace ctlpool::model::keep_alive_against_parking {

void run(std::chrono::seconds before, std::chrono::seconds after) {
  Trial trial({.core_size = 0, .max_size = 1, .keep_alive = before});
  Job& job = trial.held_job("task");
  set_up([&] { trial.execute(job); });
  job.released.open();
  trial->set_keep_alive(after);
  settle();

  advance_clock(after - 1ns);
  settle();
  expect(Trial::permits() == 1, "CountExact: a worker left before its keep-alive was over");
  advance_clock(1ns);
  settle();
  expect(Trial::permits() == 0, "WithinMax: a surplus worker outstayed its keep-alive");
  trial.finish();
}

constexpr const char* promises = "WithinMax CountExact";

const Model shorter_model({"keep_alive_against_parking.shorter", promises, {.preemptions = 4}},
                          [] { run(60s, 10s); });
const Model longer_model({"keep_alive_against_parking.longer",
                          promises,
                          {.preemptions = 4, .spurious = 1}},
                         [] { run(10s, 60s); });

}  // namespace ctlpool::model::keep_alive_against_parking
