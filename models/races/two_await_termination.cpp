// SPDX-License-Identifier: MIT
// Only one of two waiters can join the last thread. The other must wait for that too.
#include "trial.hpp"

namespace ctlpool::model::two_await_termination {

void run(Duration patience) {
  Trial trial({.core_size = 1});
  Job& job = trial.held_job("task");
  set_up([&] {
    trial.execute(job);
    trial->shutdown();
  });
  job.released.open();
  race(Actor("waiter a", [&] { trial.await_termination(); }), Actor("waiter b", [&] {
         if (trial->await_termination(patience)) expect(workers_alive() == 0, "Joined: too soon");
       }));
  trial.finish();
}

constexpr const char* promises = "Joined Terminates";

const Model plain_model({"two_await_termination", promises, {.preemptions = 4}},
                        [] { run(Duration::max()); });
const Model timeouts_model({"two_await_termination.timeouts",
                            promises,
                            {.preemptions = 3, .timeouts = 1}},
                           [] { run(1s); });

}  // namespace ctlpool::model::two_await_termination
