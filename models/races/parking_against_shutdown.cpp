// SPDX-License-Identifier: MIT
// Workers are on their way to sleep when one more task comes, and then the shutdown. They miss its
// wake-up, so each must find out for itself that it has to leave.
#include "trial.hpp"

namespace ctlpool::model::parking_against_shutdown {

void two_workers() {
  Trial trial({.core_size = 2});
  Job& first = trial.held_job("first task");
  set_up([&] {
    trial.execute(first);
    trial->prestart_core_thread();
  });
  first.released.open();
  trial.execute(trial.job("task"));
  trial->shutdown();
  trial.finish();
}

/// The worker can leave between the change of state and the closing of the queue.
void late_offer() {
  Trial trial({.core_size = 1});
  Job& first = trial.held_job("first task");
  set_up([&] { trial.execute(first); });
  first.released.open();
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { (void)trial.offer(job); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

constexpr const char* promises = "Terminates Drains";
const Model plain_model({"parking_against_shutdown", promises, {.preemptions = 4}}, two_workers);
const Model late_offer_model({"parking_against_shutdown.late_offer", promises, {.preemptions = 2}},
                             late_offer);

}  // namespace ctlpool::model::parking_against_shutdown
