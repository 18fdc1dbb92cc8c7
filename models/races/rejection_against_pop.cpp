// SPDX-License-Identifier: MIT
// A task is refused to a handler, or to its caller, just as room appears or the pool shuts down.
#include "trial.hpp"

namespace ctlpool::model::rejection_against_pop {

/// Returns the job that holds the only worker.
Job& saturate(Trial& trial) {
  Job& running = trial.held_job("running task");
  set_up([&] {
    trial.execute(running);
    trial.execute(trial.job("queued task"));
  });
  return running;
}

/// The handler looks at the pool, and then runs the task or lets it go.
void handler(bool shuts_down) {
  const bool runs_it = choose(2) == 1;
  Trial* self = nullptr;
  unsigned calls = 0;
  const auto handle = [&](Task task, Refusal reason) {
    expect_no_lock();
    ++calls;
    const Stats stats = (*self)->stats();
    expect(stats.rejected == 1, "OneFate: the refusal was not counted");
    expect(reason == Refusal::saturated ||
               (reason == Refusal::shutdown && stats.state != RunState::running),
           "the handler was given the wrong reason");
    if (runs_it) task();
  };
  // The handler takes the policy's place, so this one must not block.
  Trial trial({.core_size = 1,
               .queue = Queue::bounded(1),
               .rejection = Rejection::block,
               .rejection_handler = handle});
  self = &trial;
  Job& running = saturate(trial);
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { trial.submit(job); }),
       Actor("rival", [&] { shuts_down ? trial->shutdown() : running.released.open(); }));
  wind_down();
  expect(calls == trial->stats().rejected, "OneFate: the handler missed a refused task");
  expect(job.future.is_cancelled() == (calls == 1 && !runs_it),
         "FuturesResolve: the future does not show what the handler did");
  trial.finish();
}

void caller_runs() {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::caller_runs});
  saturate(trial).released.open();
  Job& job = trial.job("task");
  bool ran_on_caller = false;
  job.action = [&] { ran_on_caller = !is_on_worker(); };
  trial.submit(job);
  wind_down();
  expect(job.has_ended() && !job.future.is_cancelled(), "OneFate: caller_runs lost a task");
  expect(ran_on_caller == (trial->stats().rejected == 1), "OneFate: it ran on the wrong thread");
  trial.finish();
}

constexpr const char* promises = "OneFate FuturesResolve NoUserCodeUnderLock";

const Model handler_model({"rejection_against_pop.handler", promises, {.preemptions = 3}},
                          [] { handler(false); });
const Model shutdown_model({"rejection_against_pop.shutdown", promises, {.preemptions = 3}},
                           [] { handler(true); });
const Model caller_runs_model({"rejection_against_pop.caller_runs", promises, {.preemptions = 4}},
                              caller_runs);

}  // namespace ctlpool::model::rejection_against_pop
