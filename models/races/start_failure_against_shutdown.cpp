// SPDX-License-Identifier: MIT
// A shutdown sees a permit and leaves termination to its worker, whose thread never starts.
#include "trial.hpp"

namespace ctlpool::model::start_failure_against_shutdown {

void by_execute() {
  Trial trial({.core_size = 1});
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { (void)trial.offer(job); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

void by_prestart() {
  Trial trial({.core_size = 1});
  race(Actor("starter", [&] { trial->prestart_core_thread(); }),
       Actor("stopper", [&] { trial.shutdown_now(); }));
  trial.finish();
}

constexpr const char* promises = "Terminates CountExact OneFate";

const Model plain_model({"start_failure_against_shutdown",
                         promises,
                         {.preemptions = 4, .start_failures = 2}},
                        by_execute);
const Model prestart_model({"start_failure_against_shutdown.prestart",
                            promises,
                            {.preemptions = 4, .start_failures = 1}},
                           by_prestart);

}  // namespace ctlpool::model::start_failure_against_shutdown
