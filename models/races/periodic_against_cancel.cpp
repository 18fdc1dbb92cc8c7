// SPDX-License-Identifier: MIT
// A periodic task goes back into the queue just as it is cancelled, or the pool shut down.
#include "timer_trial.hpp"

namespace ctlpool::model::periodic_against_cancel {

template <class End>
void run(End end) {
  TimerTrial trial({.core_size = 1});
  Job& job = trial.held_job("periodic task");
  job.is_periodic = true;
  set_up([&] { job.record(trial->schedule_at_fixed_rate(0s, 1s, job.body())); });
  job.released.open();
  end(trial, job);
  wind_down();
  expect(job.future.is_cancelled(), "FuturesResolve: the series did not end");
  expect(trial->stats().queued == 0, "OneFate: a timer that has ended is still queued");
  trial.finish();
}

void cancel() {
  run([](TimerTrial&, Job& job) { expect(job.future.cancel(), "OneFate: cancel() said false"); });
}
void shutdown() {
  run([](TimerTrial& trial, Job&) { trial->shutdown(); });
}
void shutdown_now() {
  run([](TimerTrial& trial, Job&) { trial.shutdown_now(); });
}
void both() {
  run([](TimerTrial& trial, Job& job) {
    race(Actor("canceller", [&] { job.future.cancel(); }),
         Actor("closer", [&] { trial->shutdown(); }));
  });
}

/// Behind time on two workers, and its second run throws. Runs that overlap are a data race.
void catches_up() {
  TimerTrial trial({.core_size = 2});
  Job& job = trial.job("periodic task");
  job.is_periodic = true;
  job.action = [&] {
    (void)ModelSync::now();  // a point at which another run could begin
    if (job.runs.write() == 2) throw 2;
  };
  set_up([&] {
    trial->prestart_all_core_threads();
    job.record(trial->schedule_at_fixed_rate(1s, 1s, job.body()));
  });
  advance_clock(5s);
  trial.finish();
  expect(job.runs.read() == 2 && trial.errors() == 1, "the error was not seen, or not final");
}

constexpr const char* promises = "OneFate FuturesResolve Terminates";

const Model plain_model({"periodic_against_cancel", promises, {.preemptions = 4, .timeouts = 1}},
                        cancel);
const Model shutdown_model(
    {"periodic_against_cancel.shutdown", promises, {.preemptions = 4, .timeouts = 1}}, shutdown);
const Model shutdown_now_model({"periodic_against_cancel.shutdown_now",
                                promises,
                                {.preemptions = 4, .timeouts = 1}},
                               shutdown_now);
const Model both_model({"periodic_against_cancel.both", promises, {.preemptions = 3}}, both);
const Model catches_up_model({"periodic_against_cancel.catches_up", promises, {.preemptions = 4}},
                             catches_up);

}  // namespace ctlpool::model::periodic_against_cancel
