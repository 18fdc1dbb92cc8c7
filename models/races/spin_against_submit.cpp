// SPDX-License-Identifier: MIT
// Each kind of spin gives up just as what it waits for arrives. Real threads get here only by luck.
#include "trial.hpp"

namespace ctlpool::model::spin_against_submit {

/// Behind a held worker, which is released.
void fill_queue(Trial& trial, unsigned tasks) {
  Job& running = trial.held_job("running task");
  set_up([&] {
    trial.execute(running);
    for (; tasks != 0; --tasks) trial->execute([] {});
  });
  running.released.open();
}

/// The longer its run of tasks, the longer the gaps that a worker leaves between its looks.
void after_a_streak() {
  Trial trial({.core_size = 1});
  fill_queue(trial, choose(2) == 0 ? 1 : ModelSync::few_entries + 1);
  trial.execute(trial.job("task"));
  trial.finish();
}

void for_room() {
  constexpr unsigned capacity = ModelSync::few_entries + 1;
  // So large a queue also reads its count of husks before it says "full", and the spec has none.
  Trial trial({.core_size = 1, .queue = Queue::bounded(capacity), .rejection = Rejection::block},
              Spec::does_not_cover);
  fill_queue(trial, capacity);
  relying_on("NoStranding", [&] { trial.submit(trial.job("task")); });
  trial.finish();
}

void for_a_free_worker() {
  Trial trial({.core_size = 1, .max_size = 2, .queue = Queue::handoff()});
  fill_queue(trial, 0);
  trial.execute(trial.job("task"));
  trial.finish();
}

void for_a_result() {
  Trial trial({.core_size = 2});
  Job& awaited = trial.held_job("awaited task");
  Job& waiter = trial.held_job("waiting task");
  waiter.action = [&] {
    waiter.released.wait();
    relying_on("FuturesResolve", [&] { awaited.future.wait(); });
    expect(awaited.runs.read() == 1, "FuturesResolve: a wait ended before its task");
  };
  set_up([&] {
    trial.submit(awaited);
    trial.execute(waiter);
  });
  awaited.released.open();
  waiter.released.open();
  trial.finish();
}

void until_a_deadline() {
  Trial trial({.core_size = 1});
  Job& job = trial.held_job("task");
  set_up([&] { trial.submit(job); });
  bool is_done = true;
  race(Actor("waiter", [&] { is_done = job.future.wait_for(1s); }),
       Actor("clock", [] { advance_clock(1s); }));
  expect(!is_done, "FuturesResolve: a timed wait ended before its task");
  trial.finish();
}

constexpr const char* promises = "NoStranding OneFate FuturesResolve";
constexpr Bounds brief{.preemptions = 2, .spin_rounds = 2};

const Model streak_model({"spin_against_submit.streak", promises, brief}, after_a_streak);
const Model room_model({"spin_against_submit.room", promises, brief}, for_room);
const Model result_model({"spin_against_submit.result", promises, brief}, for_a_result);
const Model deadline_model({"spin_against_submit.deadline",
                            promises,
                            {.preemptions = 2, .spin_rounds = 2, .time_passes = true}},
                           until_a_deadline);
// A submitter's spin is a small fraction of the rounds.
const Model handoff_model({"spin_against_submit.handoff",
                           promises,
                           {.preemptions = 2, .spin_rounds = 32}},
                          for_a_free_worker);

}  // namespace ctlpool::model::spin_against_submit
