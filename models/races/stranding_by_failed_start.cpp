// SPDX-License-Identifier: MIT
// The JDK's hole. A takes the only permit; B queues its task and counts on A's worker; A's thread
// fails to start. B's task must run, or be cancelled with the cause.
#include "trial.hpp"

namespace ctlpool::model::stranding_by_failed_start {

void run(const Options& options, bool a_thread_can_start) {
  Trial trial(options);
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  race(Actor("submitter a", [&] { (void)trial.offer(a); }),
       Actor("submitter b", [&] { (void)trial.offer(b); }));
  trial.finish();
  expect(!a_thread_can_start || trial.errors() == 0,
         "NoStranding: a task was given up though a thread could start");
}

constexpr const char* promises = "NoStranding CountExact OneFate";

const Model plain_model({"stranding_by_failed_start",
                         promises,
                         {.preemptions = 4, .start_failures = 1}},
                        [] { run({.core_size = 1}, true); });
const Model no_thread_model({"stranding_by_failed_start.no_thread",
                             promises,
                             {.preemptions = 3, .start_failures = 3}},
                            [] { run({.core_size = 1}, false); });
const Model threads_first_model(
    {"stranding_by_failed_start.threads_first", promises, {.preemptions = 3, .start_failures = 1}},
    [] { run({.core_size = 0, .growth = Growth::threads_first}, true); });

}  // namespace ctlpool::model::stranding_by_failed_start
