// SPDX-License-Identifier: MIT
// invoke_any has its value while its caller is waiting for something else: for room, or on a
// worker, for a task that it took to run itself.
#include <functional>
#include <vector>

#include "trial.hpp"

namespace ctlpool::model::invoke_any_against_wait {

using Tasks = std::vector<std::function<int()>>;

/// The slot that the winner's worker frees may go to the rival.
void for_room() {
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::block},
              Spec::does_not_cover);  // the rival purges
  Gate started;
  Gate go;
  Gate returned;
  const auto quick = [&] {
    started.open();
    go.wait();
    return 1;
  };
  const auto slow = [&] {
    returned.wait();
    return 2;
  };
  race(Actor("caller",
             [&] {
               expect(trial->invoke_any(Tasks{quick, slow, slow}) == 1, "invoke_any has no value");
               returned.open();
             }),
       Actor("rival", [&] {
         started.wait();
         settle();
         go.open();
         trial->execute(slow);
       }));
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
