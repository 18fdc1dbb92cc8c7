// SPDX-License-Identifier: MIT
// purge() rearranges the queue while a worker takes from it and a submitter adds to it.
#include "trial.hpp"

namespace ctlpool::model::purge_against_pop {

/// Behind a held worker: a task, a cancelled task, and in the next block another task.
struct Backlog {
  explicit Backlog(Queue queue) : trial({.core_size = 1, .queue = queue}, Spec::does_not_cover) {
    last.action = [this] {
      expect(first.runs.read() == 1, "OneFate: purge() reordered the queue");
    };
    set_up([&] {
      trial.execute(running);
      trial.execute(first);
      trial.submit(trial.job("cancelled task")).cancel();
      trial.execute(last);
    });
  }

  Trial trial;
  Job& running = trial.held_job("running task");
  Job& first = trial.job("first task");
  Job& last = trial.job("last task");
};

void against_pop_and_push(Queue queue) {
  Backlog backlog(queue);
  Trial& trial = backlog.trial;
  backlog.running.released.open();
  Job& job = trial.job("new task");
  race(Actor("purger", [&] { trial->purge(); }), Actor("submitter", [&] { trial.execute(job); }));
  trial.finish();
}

void against_shutdown() {
  Backlog backlog(Queue::unbounded());
  Trial& trial = backlog.trial;
  backlog.running.released.open();
  race(Actor("purger", [&] { trial->purge(); }), Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

/// Each finds the queue full and purges it. The one slot must not go unused.
void two_submitters() {
  Backlog backlog(Queue::bounded(3));
  Trial& trial = backlog.trial;
  Job& job = trial.job("new task");
  Admission other;
  race(Actor("submitter a", [&] { (void)trial.offer(job); }),
       Actor("submitter b", [&] { other = trial->try_execute([] {}); }));
  expect(job.is_accepted() != static_cast<bool>(other), "there was room for exactly one task");
  trial.finish();
}

/// A cancelled task's slot is for a submitter who is waiting for one, whoever purges it.
void wakes_a_submitter() {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::block},
              Spec::does_not_cover);
  Job& queued = trial.job("cancelled task");
  set_up([&] {
    trial.execute(trial.held_job("running task"));
    trial.submit(queued);
  });
  Job& job = trial.job("new task");
  race(Actor("submitter", [&] { relying_on("NoStranding", [&] { trial.submit(job); }); }),
       Actor("purger", [&] {
         queued.future.cancel();
         if (choose(2) == 1) trial->purge();
       }));
  trial.finish();
}

constexpr const char* promises = "OneFate NoStranding Terminates NoUserCodeUnderLock";

const Model plain_model({"purge_against_pop", promises, {.preemptions = 3}},
                        [] { against_pop_and_push(Queue::unbounded()); });
const Model priority_model({"purge_against_pop.priority", promises, {.preemptions = 3}},
                           [] { against_pop_and_push(Queue::priority()); });
const Model shutdown_model({"purge_against_pop.shutdown", promises, {.preemptions = 3}},
                           against_shutdown);
const Model two_submitters_model({"purge_against_pop.two_submitters", promises, {.preemptions = 4}},
                                 two_submitters);
const Model blocked_submit_model({"purge_against_pop.blocked_submit", promises, {.preemptions = 4}},
                                 wakes_a_submitter);

}  // namespace ctlpool::model::purge_against_pop
