// SPDX-License-Identifier: MIT
// Two submitters each see room for one more worker. Only one may take the permit.
#include "trial.hpp"

namespace ctlpool::model::two_submitters {

void from_empty() {
  Trial trial({.core_size = 1});
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  race(Actor("submitter a", [&] { trial.execute(a); }),
       Actor("submitter b", [&] { trial.execute(b); }));
  trial.finish();
}

void beyond_a_full_queue() {
  Trial trial({.core_size = 1, .max_size = 2, .queue = Queue::bounded(1)});
  set_up([&] {
    trial.execute(trial.held_job("first task"));
    trial.execute(trial.job("queued task"));
  });
  Job& a = trial.held_job("task a");
  Job& b = trial.held_job("task b");
  race(Actor("submitter a", [&] { (void)trial.offer(a); }),
       Actor("submitter b", [&] { (void)trial.offer(b); }));
  expect(a.is_accepted() != b.is_accepted(), "WithinMax: there was room for exactly one task");
  trial.finish();
}

constexpr const char* promises = "WithinMax CountExact OneFate NoStranding";

const Model core_model({"two_submitters.core", promises, {.preemptions = 4}}, from_empty);
const Model max_model({"two_submitters.max", promises, {.preemptions = 4}}, beyond_a_full_queue);

}  // namespace ctlpool::model::two_submitters
