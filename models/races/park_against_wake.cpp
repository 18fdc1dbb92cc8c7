// SPDX-License-Identifier: MIT
// A worker finds the queue empty and parks, while a submitter sees it awake and wakes nobody.
#include "trial.hpp"

namespace ctlpool::model::park_against_wake {

void run(const Options& options) {
  Trial trial(options);
  trial.execute(trial.job("task a"));
  trial.execute(trial.job("task b"));
  trial.execute(trial.job("task c"));
  trial.finish();
}

void fixed() { run({.core_size = 1}); }
void expiring() { run({.core_size = 1, .allow_core_timeout = true}); }

constexpr const char* promises = "NoStranding OneFate";

const Model plain_model({"park_against_wake", promises, {.preemptions = 4}}, fixed);
const Model spin_model({"park_against_wake.spin", promises, {.preemptions = 4, .spin_rounds = 1}},
                       fixed);
const Model spurious_model(
    {"park_against_wake.spurious", promises, {.preemptions = 4, .spurious = 1}}, fixed);
const Model timeouts_model(
    {"park_against_wake.timeouts", promises, {.preemptions = 4, .timeouts = 1}}, expiring);

}  // namespace ctlpool::model::park_against_wake
