// SPDX-License-Identifier: MIT
// A timer that is set during a shutdown is refused, or else kept until it has run.
#include "timer_trial.hpp"

namespace ctlpool::model::timer_against_shutdown {

void run(std::size_t workers, bool now) {
  TimerTrial trial({.core_size = workers});
  if (workers > 1) set_up([&] { trial->prestart_all_core_threads(); });
  Job& job = trial.job("timer");
  race(Actor("setter", [&] { trial.schedule_unless_refused(job, 1s); }),
       Actor("closer", [&] { now ? trial.shutdown_now() : trial->shutdown(); }));
  trial.finish();
  expect(job.is_accepted() == (job.runs.read() == 1), "a timer that was set never ran");
}

constexpr const char* promises = "Drains Terminates OneFate";

const Model plain_model({"timer_against_shutdown",
                         promises,
                         {.preemptions = 3, .time_passes = true}},
                        [] { run(1, false); });
const Model two_workers_model({"timer_against_shutdown.two_workers",
                               promises,
                               {.preemptions = 3, .time_passes = true}},
                              [] { run(2, false); });
const Model now_model({"timer_against_shutdown.now", promises, {.preemptions = 3}},
                      [] { run(1, true); });

}  // namespace ctlpool::model::timer_against_shutdown
