// SPDX-License-Identifier: MIT
// The destructor returns only when no worker can touch the pool again.
#include "trial.hpp"

namespace ctlpool::model::destruction_against_worker_exit {

void run(const Options& options) {
  Trial trial(options);
  set_up([&] { trial->prestart_all_core_threads(); });
  trial.destroy();
  trial.finish();
}

constexpr const char* promises = "Joined Terminates";

const Model plain_model({"destruction_against_worker_exit", promises, {.preemptions = 4}},
                        [] { run({.core_size = 1}); });
const Model two_workers_model({"destruction_against_worker_exit.two_workers",
                               promises,
                               {.preemptions = 3}},
                              [] { run({.core_size = 2}); });
/// The third ends while the second is joining the first.
const Model three_workers_model({"destruction_against_worker_exit.three_workers",
                                 promises,
                                 {.preemptions = 1}},
                                [] { run({.core_size = 3}); });

}  // namespace ctlpool::model::destruction_against_worker_exit
