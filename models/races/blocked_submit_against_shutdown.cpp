// SPDX-License-Identifier: MIT
// A blocked submitter is woken by the shutdown. Its task runs once, or is visibly refused.
#include "trial.hpp"

namespace ctlpool::model::blocked_submit_against_shutdown {

void run(bool room_appears) {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::block});
  Job& running = trial.held_job("running task");
  set_up([&] {
    trial.execute(running);
    trial.execute(trial.job("queued task"));
  });
  if (room_appears) running.released.open();
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { trial.submit_unless_refused(job); }),
       Actor("closer", [&] { trial->shutdown(); }));
  expect(room_appears || !job.is_accepted(), "a full pool accepted a task");
  trial.finish();
}

constexpr const char* promises = "OneFate Drains Terminates";

const Model plain_model({"blocked_submit_against_shutdown",
                         promises,
                         {.preemptions = 4, .spurious = 1}},
                        [] { run(false); });
const Model room_appears_model({"blocked_submit_against_shutdown.room_appears",
                                promises,
                                {.preemptions = 3}},
                               [] { run(true); });

}  // namespace ctlpool::model::blocked_submit_against_shutdown
