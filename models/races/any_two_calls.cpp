// SPDX-License-Identifier: MIT
// Every pair of calls, from each of three starting points. It is the net under the races that
// nobody thought of.
#include "trial.hpp"

namespace ctlpool::model::any_two_calls {

enum Start : unsigned { no_worker, idle_worker, busy_worker, starts };
enum Call : unsigned { submit, shutdown, shutdown_now, grow, shrink, prestart, calls };

void prepare(Trial& trial, Start start) {
  if (start == no_worker) return;
  Job& first = trial.held_job("first task");
  set_up([&] {
    trial.execute(first);
    if (start == idle_worker) first.released.open();
  });
  first.released.open();
}

void make(Call call, Trial& trial, Job& job) {
  constexpr std::array names{"submit", "shutdown", "shutdown_now", "grow", "shrink", "prestart"};
  note(names.at(call));
  if (call == submit) (void)trial.offer(job);
  if (call == shutdown) trial->shutdown();
  if (call == shutdown_now) trial.shutdown_now();
  if (call == grow) trial.resize(2, 2);
  if (call == shrink) trial.resize(0, 1);
  if (call == prestart) trial->prestart_core_thread();
}

void run(const Options& options) {
  const auto start = static_cast<Start>(choose(starts));
  const auto first = static_cast<Call>(choose(calls));
  const auto second = static_cast<Call>(choose(first + 1));

  Trial trial(options);
  Job& a = trial.held_job("task a");
  Job& b = trial.held_job("task b");
  prepare(trial, start);
  race(Actor("caller a", [&] { make(first, trial, a); }),
       Actor("caller b", [&] { make(second, trial, b); }));
  trial.finish();
}

void queue_first() { run({.core_size = 1, .max_size = 2, .queue = Queue::bounded(1)}); }
void threads_first() { run({.core_size = 0, .max_size = 2, .growth = Growth::threads_first}); }
void handoff() { run({.core_size = 1, .max_size = 2, .queue = Queue::handoff()}); }

constexpr const char* promises =
    "OneFate NoStranding GrowsFirst CountExact WithinMax Drains Terminates Joined StateRises";

const Model queue_first_model({"any_two_calls.queue_first",
                               promises,
                               {.preemptions = 2, .timeouts = 1, .start_failures = 1}},
                              queue_first);
const Model threads_first_model({"any_two_calls.threads_first",
                                 promises,
                                 {.preemptions = 2, .timeouts = 1, .start_failures = 1}},
                                threads_first);
const Model handoff_model({"any_two_calls.handoff",
                           promises,
                           {.preemptions = 2, .timeouts = 1, .start_failures = 1}},
                          handoff);
const Model spin_model({"any_two_calls.spin", promises, {.preemptions = 2, .spin_rounds = 1}},
                       queue_first);

}  // namespace ctlpool::model::any_two_calls
