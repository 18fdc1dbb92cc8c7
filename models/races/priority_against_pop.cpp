// SPDX-License-Identifier: MIT
// The priority queue, whose items are filled and taken outside its lock, under a pool.
#include "trial.hpp"

namespace ctlpool::model::priority_against_pop {

void order() {
  Trial trial({.core_size = 1, .queue = Queue::priority()});
  Job& running = trial.held_job("running task");
  Job& low = trial.job("low task");
  Job& high = trial.job("high task");
  low.action = [&] { expect(high.runs.read() == 1, "the lower priority ran first"); };
  set_up([&] {
    trial.execute(running);
    (void)trial.offer(low, Priority{1});
    (void)trial.offer(high, Priority{3});
  });
  running.released.open();
  (void)trial.offer(trial.job("middle task"), Priority{2});
  (void)trial.offer(trial.job("lowest task"), Priority{0});
  trial.finish();
}

void against_shutdown(bool now) {
  Trial trial({.core_size = 1, .queue = Queue::priority()});
  set_up([&] { trial->prestart_core_thread(); });
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { (void)trial.offer(job); }),
       Actor("closer", [&] { now ? trial.shutdown_now() : trial->shutdown(); }));
  trial.finish();
}

void against_timeout() {
  Trial trial({.core_size = 0, .queue = Queue::priority()});
  trial.execute(trial.job("task a"));
  trial.execute(trial.job("task b"));
  trial.finish();
}

constexpr const char* promises = "OneFate NoStranding Drains NoUserCodeUnderLock";

const Model plain_model({"priority_against_pop", promises, {.preemptions = 4}}, order);
const Model shutdown_model({"priority_against_pop.shutdown", promises, {.preemptions = 4}},
                           [] { against_shutdown(false); });
const Model shutdown_now_model({"priority_against_pop.shutdown_now", promises, {.preemptions = 4}},
                               [] { against_shutdown(true); });
const Model timeouts_model({"priority_against_pop.timeouts",
                            promises,
                            {.preemptions = 4, .timeouts = 1}},
                           against_timeout);

}  // namespace ctlpool::model::priority_against_pop
