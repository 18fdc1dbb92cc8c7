// SPDX-License-Identifier: MIT
// The grace of shutdown_within() runs out just as the last tasks finish.
#include "trial.hpp"

namespace ctlpool::model::grace_against_finish {

void run(bool may_finish) {
  Trial trial({.core_size = 1});
  Job& running = trial.held_job("running task");
  Job& queued = trial.job("queued task");
  set_up([&] {
    trial.execute(running);
    trial.submit(queued);
  });
  if (may_finish) running.released.open();

  const TimePoint end = ModelSync::now() + 1s;
  std::vector<Task> unrun;
  relying_on("Terminates", [&] { unrun = trial->shutdown_within(1s); });
  const RunState state = trial->state();
  expect(state >= RunState::stop,
         "Terminates: shutdown_within() neither ended nor stopped the pool");
  expect(ModelSync::now() >= end || (state == RunState::terminated && unrun.empty()),
         "Drains: shutdown_within() did not wait out its grace");
  expect(may_finish || (unrun.size() == 1 && ModelSync::now() == end),
         "OneFate: the queued task was not handed back when the grace ended");
  for (Task& task : unrun) task();
  trial.finish();
}

constexpr const char* promises = "Terminates Drains OneFate FuturesResolve";

const Model plain_model({"grace_against_finish", promises, {.preemptions = 4, .timeouts = 1}},
                        [] { run(true); });
const Model stuck_model({"grace_against_finish.stuck",
                         promises,
                         {.preemptions = 4, .spurious = 1, .time_passes = true}},
                        [] { run(false); });

}  // namespace ctlpool::model::grace_against_finish
