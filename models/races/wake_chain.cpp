// SPDX-License-Identifier: MIT
// Two workers sleep. A submitter that sees the first one searching wakes nobody, so that worker
// must wake the other before it runs a task which never returns.
#include "trial.hpp"

namespace ctlpool::model::wake_chain {

void run(const Options& options) {
  Trial trial(options);
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& a = trial.held_job("task a");
  Job& b = trial.held_job("task b");
  trial.execute(a);
  trial.execute(b);
  wind_down();
  a.await_start("NoStranding");
  b.await_start("NoStranding");
  trial.finish();
}

/// All three tasks count on one searcher, so the worker that it wakes must wake the third.
void three_workers() {
  Trial trial({.core_size = 3});
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& first = trial.job("short task");
  trial.execute(first);
  first.await_fate();
  for (const char* name : {"task a", "task b", "task c"}) trial.execute(trial.held_job(name));
  trial.finish();
}

void fixed() { run({.core_size = 2}); }
void expiring() { run({.core_size = 2, .allow_core_timeout = true}); }

constexpr const char* promises = "NoStranding OneFate";

const Model plain_model({"wake_chain", promises, {.preemptions = 4}}, fixed);
const Model spin_model({"wake_chain.spin", promises, {.preemptions = 3, .spin_rounds = 1}}, fixed);
const Model three_model(
    {"wake_chain.three_workers", promises, {.preemptions = 1, .spin_rounds = 1}}, three_workers);
const Model timeouts_model({"wake_chain.timeouts", promises, {.preemptions = 3, .timeouts = 1}},
                           expiring);

}  // namespace ctlpool::model::wake_chain
