// SPDX-License-Identifier: MIT
// One worker is blocked, and the other's keep-alive expires just as a task is submitted. The count
// says "at max", so the task is queued; it must not wait for the blocked worker.
#include "trial.hpp"

namespace ctlpool::model::threads_first_against_retiring {

void run() {
  Trial trial({.core_size = 1, .max_size = 2, .growth = Growth::threads_first});
  set_up([&] {
    trial.execute(trial.held_job("blocked task"));
    trial.execute(trial.job("short task"));
  });
  Job& job = trial.job("task");
  trial.execute(job);
  wind_down();
  job.await_start("GrowsFirst");
  trial.finish();
}

void two_submitters() {
  Trial trial({.core_size = 1, .max_size = 2, .growth = Growth::threads_first});
  set_up([&] { trial->prestart_core_thread(); });
  Job& a = trial.held_job("task a");
  Job& b = trial.held_job("task b");
  race(Actor("submitter a", [&] { trial.execute(a); }),
       Actor("submitter b", [&] { trial.execute(b); }));
  wind_down();
  a.await_start("GrowsFirst");
  b.await_start("GrowsFirst");
  trial.finish();
}

constexpr const char* promises = "GrowsFirst NoStranding CountExact";

const Model plain_model(
    {"threads_first_against_retiring", promises, {.preemptions = 4, .timeouts = 2}}, run);
const Model no_timeouts_model({"threads_first_against_retiring.no_timeouts",
                               promises,
                               {.preemptions = 4, .spurious = 1}},
                              run);
const Model two_submitters_model({"threads_first_against_retiring.two_submitters",
                                  promises,
                                  {.preemptions = 4}},
                                 two_submitters);

}  // namespace ctlpool::model::threads_first_against_retiring
