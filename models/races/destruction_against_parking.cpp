// SPDX-License-Identifier: MIT
// A worker is between "no work" and sleep when the pool is destroyed.
#include "trial.hpp"

namespace ctlpool::model::destruction_against_parking {

void run(const Options& options) {
  Trial trial(options);
  trial.execute(trial.job("task"));
  trial.destroy();
  trial.finish();
}

void fixed() { run({.core_size = 1}); }
void expiring() { run({.core_size = 0}); }
void handoff() { run({.core_size = 1, .queue = Queue::handoff()}); }

constexpr const char* promises = "Terminates Joined Drains";

const Model plain_model(
    {"destruction_against_parking", promises, {.preemptions = 4, .spurious = 1}}, fixed);
const Model spin_model(
    {"destruction_against_parking.spin", promises, {.preemptions = 4, .spin_rounds = 1}}, fixed);
const Model timeouts_model({"destruction_against_parking.timeouts",
                            promises,
                            {.preemptions = 4, .timeouts = 1}},
                           expiring);
const Model handoff_model({"destruction_against_parking.handoff",
                           promises,
                           {.preemptions = 4, .spin_rounds = 1}},
                          handoff);

}  // namespace ctlpool::model::destruction_against_parking
