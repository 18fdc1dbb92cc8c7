// SPDX-License-Identifier: MIT
// A task submits to its own pool, which is full, under Rejection::block. It may wait for room only
// while another worker can make some.
#include "trial.hpp"

namespace ctlpool::model::worker_against_full_queue {

/// Each worker is in a task that, once released, does `first` or `second`.
template <class First, class Second>
void run(Queue queue, First first, Second second) {
  Trial trial({.core_size = 2, .queue = queue, .rejection = Rejection::block});
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  Job& from_a = trial.job("task a's task");
  Job& from_b = trial.job("task b's task");
  Gate go;
  a.action = [&] {
    go.wait();
    first(trial, from_a);
  };
  b.action = [&] {
    go.wait();
    second(trial, from_b, a);
  };
  set_up([&] {
    trial.submit(a);
    trial.submit(b);
    if (queue.capacity() != 0) trial.execute(trial.job("queued task"));
  });
  go.open();
  relying_on("NoStranding", [&] { a.future.wait(); });
  trial.finish();
}

void submit_one(Trial& trial, Job& job) {
  relying_on("NoStranding", [&] { trial.submit(job); });
}

void both_submit(Queue queue) {
  run(queue, submit_one, [](Trial& trial, Job& job, Job&) { submit_one(trial, job); });
}

void other_waits_for_it() {
  run(Queue::bounded(1), submit_one, [](Trial&, Job&, Job& a) { a.future.wait(); });
}

void other_retires() {
  run(Queue::bounded(1), submit_one, [](Trial& trial, Job&, Job&) { trial.resize(1, 1); });
}

/// The other worker is sure to make room, so the task must go through the queue.
void other_makes_room() {
  const auto submit_in_turn = [](Trial& trial, Job& job) {
    job.action = [&trial] { expect(trial->stats().queued == 0, "OneFate: it overtook the queue"); };
    trial.submit(job);
  };
  run(Queue::bounded(1), submit_in_turn, [](Trial&, Job&, Job&) {});
}

constexpr const char* promises = "NoStranding OneFate";

const Model both_model({"worker_against_full_queue.both", promises, {.preemptions = 2}},
                       [] { both_submit(Queue::bounded(1)); });
const Model handoff_model({"worker_against_full_queue.handoff", promises, {.preemptions = 2}},
                          [] { both_submit(Queue::handoff()); });
const Model waits_model({"worker_against_full_queue.other_waits", promises, {.preemptions = 2}},
                        other_waits_for_it);
const Model retires_model({"worker_against_full_queue.other_retires", promises, {.preemptions = 2}},
                          other_retires);
const Model in_turn_model({"worker_against_full_queue.in_turn", promises, {.preemptions = 2}},
                          other_makes_room);

}  // namespace ctlpool::model::worker_against_full_queue
