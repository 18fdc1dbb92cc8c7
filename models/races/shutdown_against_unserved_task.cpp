// SPDX-License-Identifier: MIT
// A task is queued just as the last worker times out, and holds off termination. If it then leaves
// the queue with no worker, whoever removes it must terminate the pool.
#include "trial.hpp"

namespace ctlpool::model::shutdown_against_unserved_task {

/// No thread can be started for it.
void is_abandoned() {
  Trial trial({.core_size = 0});
  set_up([&] { trial.execute(trial.job("first task")); });
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { (void)trial.offer(job); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

/// Another submitter found the queue full long ago, and only now discards the oldest task.
void is_discarded() {
  Trial trial({.core_size = 0, .queue = Queue::bounded(1), .rejection = Rejection::discard_oldest});
  Job& running = trial.held_job("running task");
  set_up([&] {
    trial.execute(running);
    trial.submit(trial.job("queued task"));
  });
  Job& newest = trial.job("newest task");
  Job& job = trial.job("task");
  const auto submit = [&] {
    running.released.open();
    trial.submit(job);
  };
  race(Actor("discarder", [&] { trial.submit(newest); }), Actor("submitter", submit),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

constexpr const char* promises = "Terminates OneFate";
const Model abandoned_model({"shutdown_against_unserved_task.abandoned",
                             promises,
                             {.preemptions = 3, .timeouts = 1, .start_failures = 1}},
                            is_abandoned);
const Model discarded_model({"shutdown_against_unserved_task.discarded",
                             promises,
                             {.preemptions = 2, .timeouts = 1}},
                            is_discarded);

}  // namespace ctlpool::model::shutdown_against_unserved_task
