// SPDX-License-Identifier: MIT
// A call that throws std::bad_alloc never runs its task, and leaves the counts right.
#include "trial.hpp"

namespace ctlpool::model::allocation_failure_against_execute {

void run() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  set_up([&] { trial->prestart_core_thread(); });
  const auto submit = [&](Job& job) {
    try {
      trial.submit(job);
    } catch (const std::bad_alloc&) {
      note("gets bad_alloc");
    }
  };
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  race(Actor("submitter a", [&] { submit(a); }), Actor("submitter b", [&] { submit(b); }));
  trial.finish();
}

constexpr const char* promises = "OneFate NoStranding CountExact";

const Model plain_model(
    {"allocation_failure_against_execute", promises, {.preemptions = 4, .block_failures = 1}}, run);

}  // namespace ctlpool::model::allocation_failure_against_execute
