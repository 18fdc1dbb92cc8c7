// SPDX-License-Identifier: MIT
// invoke_any has its value while its caller is waiting for something else: for room, or on a
// worker, for a task that it took to run itself.
#include <functional>
#include <vector>

#include "trial.hpp"

namespace ctlpool::model::invoke_any_against_wait {

using Tasks = std::vector<std::function<int()>>;

void for_room() {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::block});
  Gate returned;
  const auto slow = [&] {
    returned.wait();
    return 2;
  };
  const int value = trial->invoke_any(Tasks{[] { return 1; }, slow, slow, slow});
  expect(value == 1, "invoke_any returned no task's value");
  returned.open();
  trial.finish();
}

/// With a worker for each task, the caller runs none.
void on_worker(std::size_t workers) {
  Trial trial({.core_size = workers}, Spec::does_not_cover);
  set_up([&] { trial->prestart_all_core_threads(); });
  Gate returned;
  const auto first = [&]() -> int {
    if (workers == 3) returned.wait();
    throw 0;
  };
  Job& outer = trial.job("outer task");
  outer.action = [&] {
    expect(trial->invoke_any(Tasks{first, [] { return 1; }}) == 1, "invoke_any has no value");
    returned.open();
  };
  trial.execute(outer);
  trial.finish();
}

constexpr const char* promises = "FuturesResolve";

const Model room_model({"invoke_any_against_wait.room", promises, {.preemptions = 2}}, for_room);
const Model alone_model({"invoke_any_against_wait.alone", promises, {.preemptions = 2}},
                        [] { on_worker(1); });
const Model impatient_model({"invoke_any_against_wait.impatient",
                             promises,
                             {.preemptions = 2, .timeouts = 1}},
                            [] { on_worker(2); });
const Model workers_model({"invoke_any_against_wait.workers", promises, {.preemptions = 1}},
                          [] { on_worker(3); });

}  // namespace ctlpool::model::invoke_any_against_wait
