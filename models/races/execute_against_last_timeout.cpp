// SPDX-License-Identifier: MIT
// A submitter counts on the only worker, whose keep-alive expires just then.
#include "trial.hpp"

namespace ctlpool::model::execute_against_last_timeout {

void run(const Options& options) {
  Trial trial(options);
  set_up([&] { trial.execute(trial.job("first task")); });
  const Admission admission = trial.offer(trial.job("task"));
  expect(admission || admission.cause(), "OneFate: a task was refused though no start failed");
  trial.finish();
}

void core_zero() { run({.core_size = 0}); }
void core_timeout() { run({.core_size = 1, .allow_core_timeout = true}); }
void threads_first() { run({.core_size = 0, .growth = Growth::threads_first}); }

constexpr const char* promises = "NoStranding CountExact OneFate Joined";

const Model plain_model(
    {"execute_against_last_timeout", promises, {.preemptions = 4, .timeouts = 2}}, core_zero);
const Model no_timeouts_model(
    {"execute_against_last_timeout.no_timeouts", promises, {.preemptions = 4}}, core_zero);
const Model core_timeout_model({"execute_against_last_timeout.core_timeout",
                                promises,
                                {.preemptions = 4, .timeouts = 1}},
                               core_timeout);
const Model threads_first_model({"execute_against_last_timeout.threads_first",
                                 promises,
                                 {.preemptions = 4, .timeouts = 2}},
                                threads_first);
const Model start_fails_model({"execute_against_last_timeout.start_fails",
                               promises,
                               {.preemptions = 4, .timeouts = 1, .start_failures = 2}},
                              core_zero);

}  // namespace ctlpool::model::execute_against_last_timeout
