// SPDX-License-Identifier: MIT
// Every pair of calls on a ScheduledPool, while a timer is running, is falling due, or is far off.
#include "timer_trial.hpp"

namespace ctlpool::model::any_two_timer_calls {

enum Call : unsigned { set_now, set_later, cancel, shutdown, shutdown_now, shrink, calls };

void make(Call call, TimerTrial& trial, Job& timer, Job& job) {
  constexpr std::array names{"set now",  "set later",    "cancel",
                             "shutdown", "shutdown_now", "shrink"};
  note(names.at(call));
  if (call == set_now) trial.schedule_unless_refused(job, 0s);
  if (call == set_later) trial.schedule_unless_refused(job, 5s);
  if (call == cancel) timer.future.cancel();
  if (call == shutdown) trial->shutdown();
  if (call == shutdown_now) trial.shutdown_now();
  if (call == shrink) trial.resize(0, 1);
}

void run(std::size_t workers) {
  const std::chrono::seconds delay(choose(3));
  const auto first = static_cast<Call>(choose(calls));
  const auto second = static_cast<Call>(choose(first + 1));

  TimerTrial trial({.core_size = workers, .keep_alive = 2s});
  Job& timer = trial.held_job("timer");
  Job& a = trial.job("timer a");
  Job& b = trial.job("timer b");
  set_up([&] {
    trial->prestart_all_core_threads();
    trial.schedule(timer, delay);
  });
  timer.released.open();
  advance_clock(1s);
  race(Actor("caller a", [&] { make(first, trial, timer, a); }),
       Actor("caller b", [&] { make(second, trial, timer, b); }));
  trial.finish();
}

constexpr const char* promises = "OneFate NoStranding Drains Terminates FuturesResolve";

const Model plain_model({"any_two_timer_calls",
                         promises,
                         {.preemptions = 2, .start_failures = 1, .time_passes = true}},
                        [] { run(1); });

}  // namespace ctlpool::model::any_two_timer_calls
