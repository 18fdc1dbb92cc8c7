// SPDX-License-Identifier: MIT
// The JDK's hole. A takes the only permit; B queues its task and counts on A's worker; then the
// pool is shut down. B's task must still run, and the pool terminate.
#include "trial.hpp"

namespace ctlpool::model::stranding_by_shutdown {

void run() {
  Trial trial({.core_size = 1});
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  race(Actor("submitter a", [&] { (void)trial.offer(a); }), Actor("submitter b", [&] {
         (void)trial.offer(b);
         trial->shutdown();
       }));
  trial.finish();
}

void with_a_third_thread() {
  Trial trial({.core_size = 1});
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  race(Actor("submitter a", [&] { (void)trial.offer(a); }),
       Actor("submitter b", [&] { (void)trial.offer(b); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

constexpr const char* promises = "Drains NoStranding Terminates OneFate";

const Model plain_model({"stranding_by_shutdown", promises, {.preemptions = 3}}, run);
const Model start_fails_model(
    {"stranding_by_shutdown.start_fails", promises, {.preemptions = 3, .start_failures = 1}}, run);
const Model closer_model({"stranding_by_shutdown.closer", promises, {.preemptions = 3}},
                         with_a_third_thread);

}  // namespace ctlpool::model::stranding_by_shutdown
