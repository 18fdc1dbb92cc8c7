// SPDX-License-Identifier: MIT
// A cancel meets a pool in which no task can make progress.
#include "timer_trial.hpp"

namespace ctlpool::model::cancel_against_stall {

/// The queue is abandoned for want of a thread, and its task is cancelled only once.
void no_thread_starts() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Job& first = trial.job("first task");
  Job& cancelled = trial.job("cancelled task");
  race(Actor("submitter", [&] { (void)trial.offer(first); }), Actor("canceller", [&] {
         trial.submit_unless_refused(cancelled);
         if (cancelled.is_accepted()) cancelled.future.cancel();
       }));
  trial.finish();
}

/// The only worker waits for a series. That is no deadlock, since a cancel can end it.
void worker_awaits_a_series() {
  TimerTrial trial({.core_size = 1});
  Job& series = trial.job("periodic task");
  series.is_periodic = true;
  Job& waiter = trial.job("waiting task");
  waiter.action = [&] { series.future.wait(); };
  set_up([&] { series.record(trial->schedule_at_fixed_rate(1h, 1h, series.body())); });
  trial.schedule(waiter, 0s);
  series.future.cancel();
  trial.finish();
  try {
    waiter.future.get();
  } catch (const std::logic_error&) {
    fail("FuturesResolve: a wait that a cancel can end was called a deadlock");
  }
}

constexpr const char* promises = "OneFate FuturesResolve NoStranding";

const Model no_thread_model({"cancel_against_stall.no_thread",
                             promises,
                             {.preemptions = 2, .start_failures = 2}},
                            no_thread_starts);
const Model series_model({"cancel_against_stall.series", promises, {.preemptions = 3}},
                         worker_awaits_a_series);

}  // namespace ctlpool::model::cancel_against_stall
