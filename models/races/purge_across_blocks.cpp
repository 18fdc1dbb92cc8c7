// SPDX-License-Identifier: MIT
// purge() of a backlog that spans four blocks, or two levels of the heap, beside a worker.
#include "trial.hpp"

namespace ctlpool::model::purge_across_blocks {

/// Every third task is cancelled. Priorities come in a scattered order.
void run(Queue queue, int tasks) {
  const bool is_ranked = queue.kind() == Queue::Kind::priority;
  Guarded<int> last_run(-1);
  Guarded<int> left(0);
  Trial trial({.core_size = 1, .queue = queue}, Spec::does_not_cover);
  Job& running = trial.held_job("running task");
  set_up([&] {
    trial.execute(running);
    for (int index = 0; index < tasks; ++index) {
      const int turn = is_ranked ? index * 7 % tasks : index;
      auto future = trial->submit(Priority{-turn}, [&, turn] {
        expect(std::exchange(last_run.write(), turn) < turn, "OneFate: a task ran out of turn");
        --left.write();
      });
      if (index % 3 == 1) {
        future.cancel();
      } else {
        ++left.write();
      }
    }
  });
  running.released.open();
  trial->purge();
  trial.finish();
  expect(left.read() == 0, "OneFate: purge() lost a task, or kept one that was cancelled");
}

constexpr const char* promises = "OneFate NoStranding";

const Model plain_model({"purge_across_blocks", promises, {.preemptions = 2}},
                        [] { run(Queue::unbounded(), 7); });
const Model heap_model({"purge_across_blocks.heap", promises, {.preemptions = 2}},
                       [] { run(Queue::priority(), 24); });

}  // namespace ctlpool::model::purge_across_blocks
