// SPDX-License-Identifier: MIT
// A second worker fails to start. The task goes to the first, and runs once.
#include "trial.hpp"

namespace ctlpool::model::start_failure_beside_worker {

void run(const Options& options) {
  Trial trial(options);
  Job& first = trial.held_job("first task");
  set_up([&] { trial.execute(first); });
  first.released.open();
  trial.execute(trial.job("task"));
  trial.finish();
  expect(trial.errors() == 0, "NoStranding: a task was given up though there was a worker");
}

constexpr const char* promises = "NoStranding CountExact OneFate";

const Model plain_model({"start_failure_beside_worker",
                         promises,
                         {.preemptions = 4, .start_failures = 2}},
                        [] { run({.core_size = 2}); });

}  // namespace ctlpool::model::start_failure_beside_worker
