// SPDX-License-Identifier: MIT
// A task is refused, run or handed back: exactly one.
#include "trial.hpp"

namespace ctlpool::model::execute_against_shutdown_now {

void run(bool has_idle_worker) {
  Trial trial({.core_size = 1});
  if (has_idle_worker) set_up([&] { trial->prestart_core_thread(); });
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { (void)trial.offer(job); }),
       Actor("stopper", [&] { trial.shutdown_now(); }));
  trial.finish();
}

constexpr const char* promises = "OneFate Terminates StateRises";

const Model no_worker_model(
    {"execute_against_shutdown_now.no_worker", promises, {.preemptions = 4}}, [] { run(false); });
const Model idle_worker_model(
    {"execute_against_shutdown_now.idle_worker", promises, {.preemptions = 4}}, [] { run(true); });

}  // namespace ctlpool::model::execute_against_shutdown_now
