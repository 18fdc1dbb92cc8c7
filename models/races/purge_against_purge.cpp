// SPDX-License-Identifier: MIT
// Two calls of purge() take turns at the head. One reads the tasks that the other then moves.
#include "trial.hpp"

namespace ctlpool::model::purge_against_purge {

void run() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Job& cancelled = trial.job("cancelled task");
  set_up([&] {
    trial.execute(trial.held_job("running task"));
    trial.execute(trial.job("queued task"));
    trial.submit(cancelled);
  });
  std::array<std::size_t, 2> freed{};
  race(Actor("purger", [&] { freed[0] = trial->purge(); }), Actor("canceller", [&] {
         cancelled.future.cancel();
         freed[1] = trial->purge();
       }));
  expect(freed[0] + freed[1] == 1, "OneFate: the one slot was not freed exactly once");
  trial.finish();
}

constexpr const char* promises = "OneFate";
const Model plain_model({"purge_against_purge", promises, {.preemptions = 3}}, run);

}  // namespace ctlpool::model::purge_against_purge
