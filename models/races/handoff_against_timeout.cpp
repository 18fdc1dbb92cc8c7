// SPDX-License-Identifier: MIT
// A submitter claims a sleeper just as its keep-alive expires.
#include "trial.hpp"

namespace ctlpool::model::handoff_against_timeout {

void run(std::size_t max) {
  Trial trial({.core_size = 0, .max_size = max, .queue = Queue::handoff()});
  set_up([&] { trial.execute(trial.job("first task")); });
  // With no room for a second worker, one that is between sleep and retirement means a refusal.
  const Admission admission = trial.offer(trial.job("task"));
  expect(admission || max == 1, "OneFate: a pool that could grow refused a task");
  trial.finish();
}

void two_in_a_row() {
  Trial trial({.core_size = 0, .max_size = 2, .queue = Queue::handoff()});
  trial.execute(trial.job("task a"));
  trial.execute(trial.job("task b"));
  trial.finish();
}

constexpr const char* promises = "OneFate NoStranding CountExact";

const Model plain_model({"handoff_against_timeout", promises, {.preemptions = 4, .timeouts = 2}},
                        [] { run(2); });
const Model at_max_model({"handoff_against_timeout.at_max",
                          promises,
                          {.preemptions = 4, .timeouts = 1}},
                         [] { run(1); });
const Model no_timeouts_model({"handoff_against_timeout.no_timeouts",
                               promises,
                               {.preemptions = 4, .spurious = 1}},
                              two_in_a_row);
const Model spin_model({"handoff_against_timeout.spin",
                        promises,
                        {.preemptions = 3, .timeouts = 1, .spin_rounds = 1}},
                       two_in_a_row);

}  // namespace ctlpool::model::handoff_against_timeout
