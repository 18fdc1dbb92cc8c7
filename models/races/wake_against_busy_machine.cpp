// SPDX-License-Identifier: MIT
// On a busy machine a worker that has been woken may wait long for a CPU, and so may its waker.
#include "trial.hpp"

namespace ctlpool::model::wake_against_busy_machine {

/// Neither worker runs until both tasks are queued, so each task must have woken one.
void slow_wakee() {
  Trial trial({.core_size = 2});
  set_up([&] { trial->prestart_all_core_threads(); });
  set_up([&] {
    trial.execute(trial.held_job("first task"));
    trial.execute(trial.held_job("second task"));
    expect(trial->stats().idle == 0, "NoStranding: a task waits for a worker that has no CPU");
  });
  trial.finish();
}

/// The wakee runs the task, ends and is joined before its waker has notified it.
void slow_waker(Queue queue) {
  Trial trial({.core_size = 1, .queue = queue});
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { (void)trial.offer(job); }), Actor("closer", [&] {
         trial->shutdown();
         trial.await_termination();
       }));
  trial.finish();
}

constexpr const char* promises = "NoStranding Joined";
constexpr Bounds bounds{.preemptions = 2, .spurious = 1};

const Model wakee_model({"wake_against_busy_machine.wakee", promises, bounds}, slow_wakee);
const Model waker_model({"wake_against_busy_machine.waker", promises, bounds},
                        [] { slow_waker(Queue::unbounded()); });
const Model handoff_model({"wake_against_busy_machine.handoff", promises, bounds},
                          [] { slow_waker(Queue::handoff()); });

}  // namespace ctlpool::model::wake_against_busy_machine
