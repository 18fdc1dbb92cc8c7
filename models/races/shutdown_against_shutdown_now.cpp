// SPDX-License-Identifier: MIT
// Both calls race with each other, and with a worker for the queued task. STOP is never undone.
#include "trial.hpp"

namespace ctlpool::model::shutdown_against_shutdown_now {

void run(bool has_worker) {
  Trial trial({.core_size = 1});
  if (has_worker) {
    Job& first = trial.held_job("first task");
    set_up([&] {
      trial.execute(first);
      trial.execute(trial.job("queued task"));
    });
    first.released.open();
  }
  race(Actor("closer", [&] { trial->shutdown(); }),
       Actor("stopper", [&] { trial.shutdown_now(); }));
  trial.finish();
}

constexpr const char* promises = "StateRises Terminates OneFate";

const Model plain_model({"shutdown_against_shutdown_now", promises, {.preemptions = 3}},
                        [] { run(true); });
const Model no_worker_model(
    {"shutdown_against_shutdown_now.no_worker", promises, {.preemptions = 4}}, [] { run(false); });

}  // namespace ctlpool::model::shutdown_against_shutdown_now
