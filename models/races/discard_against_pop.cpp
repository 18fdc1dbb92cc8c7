// SPDX-License-Identifier: MIT
// A task that a policy drops has its future cancelled at once; one that a worker won first runs.
#include "trial.hpp"

namespace ctlpool::model::discard_against_pop {

/// The queue is full, and the worker is about to make room.
void saturate(Trial& trial) {
  Job& running = trial.held_job("running task");
  set_up([&] {
    trial.execute(running);
    trial.submit(trial.job("oldest task"));
  });
  running.released.open();
}

void oldest() {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::discard_oldest});
  saturate(trial);
  Job& newest = trial.job("newest task");
  trial.submit(newest);
  wind_down();
  newest.await_start("OneFate");
  trial.finish();
}

void against_shutdown(Rejection policy) {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = policy});
  saturate(trial);
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { relying_on("FuturesResolve", [&] { trial.submit(job).wait(); }); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

constexpr const char* promises = "OneFate FuturesResolve Terminates NoUserCodeUnderLock";

const Model plain_model({"discard_against_pop", promises, {.preemptions = 4}}, oldest);
const Model oldest_shutdown_model({"discard_against_pop.oldest_shutdown",
                                   promises,
                                   {.preemptions = 3}},
                                  [] { against_shutdown(Rejection::discard_oldest); });
const Model caller_runs_shutdown_model({"discard_against_pop.caller_runs_shutdown",
                                        promises,
                                        {.preemptions = 3}},
                                       [] { against_shutdown(Rejection::caller_runs); });
const Model newest_shutdown_model({"discard_against_pop.newest_shutdown",
                                   promises,
                                   {.preemptions = 3}},
                                  [] { against_shutdown(Rejection::discard); });

}  // namespace ctlpool::model::discard_against_pop
