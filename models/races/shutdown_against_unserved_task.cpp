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

/// The closer stands in for a submitter that found the queue full long ago, and only now discards
/// the oldest task. Through the public calls that takes more preemptions than a search can afford.
void is_discarded() {
  namespace kernel = ctlpool::detail;
  kernel::PolicyPool<ModelSync, kernel::SelectedQueue<ModelSync, Task>> pool({.core_size = 0}, 1U,
                                                                             false);
  const auto submit = [&] {
    kernel::with_source<kernel::OnRefusal::may_consume>(
        [] {},
        [&](const kernel::TaskSource& source) { (void)kernel::Admitter(pool).admit(0, source); });
  };
  set_up(submit);
  race(Actor("submitter", submit), Actor("closer", [&] {
         kernel::shut_down(pool);
         kernel::discard_oldest(pool);
       }));
  wind_down();
  pool.await_termination(never);
}

constexpr const char* promises = "Terminates";
const Model abandoned_model({"shutdown_against_unserved_task.abandoned",
                             promises,
                             {.preemptions = 2, .timeouts = 1, .start_failures = 1}},
                            is_abandoned);
const Model discarded_model({"shutdown_against_unserved_task.discarded",
                             promises,
                             {.preemptions = 2, .timeouts = 1}},
                            is_discarded);

}  // namespace ctlpool::model::shutdown_against_unserved_task
