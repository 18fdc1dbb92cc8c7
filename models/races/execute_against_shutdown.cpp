// SPDX-License-Identifier: MIT
// A task is either refused, or run before the pool terminates.
#include "trial.hpp"

namespace ctlpool::model::execute_against_shutdown {

void run(const Options& options, bool has_idle_worker) {
  Trial trial(options);
  if (has_idle_worker) set_up([&] { trial->prestart_core_thread(); });
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { (void)trial.offer(job); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

void no_worker() { run({.core_size = 1}, false); }
void idle_worker() { run({.core_size = 1}, true); }
void handoff() { run({.core_size = 1, .queue = Queue::handoff()}, true); }

constexpr const char* promises = "Drains OneFate Terminates StateRises";

const Model no_worker_model({"execute_against_shutdown.no_worker", promises, {.preemptions = 4}},
                            no_worker);
const Model idle_worker_model(
    {"execute_against_shutdown.idle_worker", promises, {.preemptions = 4}}, idle_worker);
const Model spin_model(
    {"execute_against_shutdown.spin", promises, {.preemptions = 4, .spin_rounds = 1}}, idle_worker);
const Model handoff_model({"execute_against_shutdown.handoff", promises, {.preemptions = 4}},
                          handoff);

}  // namespace ctlpool::model::execute_against_shutdown
