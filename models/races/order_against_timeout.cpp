// SPDX-License-Identifier: MIT
// One task is queued just as the only worker retires, and the next finds no worker at all.
#include "trial.hpp"

namespace ctlpool::model::order_against_timeout {

void run(Queue queue, Growth growth) {
  Trial trial({.core_size = 1, .allow_core_timeout = true, .queue = queue, .growth = growth});
  set_up([&] { trial->prestart_core_thread(); });
  Job& first = trial.job("first task");
  Job& second = trial.job("second task");
  second.action = [&] {
    expect(!first.is_accepted() || first.has_ended(), "InOrder: a task overtook an earlier one");
  };
  (void)trial.offer(first);
  (void)trial.offer(second);
  trial.finish();
}

constexpr const char* promises = "InOrder NoStranding";
constexpr Bounds bounds{.preemptions = 4, .timeouts = 1};

const Model plain_model({"order_against_timeout", promises, bounds},
                        [] { run(Queue::unbounded(), Growth::queue_first); });
const Model full_model({"order_against_timeout.full_queue", promises, bounds},
                       [] { run(Queue::bounded(1), Growth::queue_first); });
const Model threads_first_model({"order_against_timeout.threads_first", promises, bounds},
                                [] { run(Queue::unbounded(), Growth::threads_first); });

}  // namespace ctlpool::model::order_against_timeout
