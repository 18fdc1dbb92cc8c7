// SPDX-License-Identifier: MIT
// A task's captures own the only handle of its future, and wait for it when they are destroyed.
#include <memory>

#include "timer_trial.hpp"

namespace ctlpool::model::captures_own_future {

struct Connection {
  Future<void, ModelSync> work;
  ~Connection() { work.wait(); }
};

/// The one worker is held, so that the owner may use the handle.
template <class AnyTrial>
void run(AnyTrial& trial) {
  Job& running = trial.held_job("running task");
  set_up([&] { trial.submit(running); });
  auto owner = std::make_unique<Connection>();
  Connection& connection = *owner;
  connection.work = trial->submit([self = std::move(owner)] {});
  if (choose(2) == 1) expect(connection.work.cancel(), "OneFate: a queued task was not cancelled");
  running.released.open();
  trial.finish();
}

constexpr const char* promises = "FuturesResolve";

const Model plain_model({"captures_own_future", promises, {.preemptions = 3}}, [] {
  Trial trial({.core_size = 1});
  run(trial);
});
const Model timer_model({"captures_own_future.timer", promises, {.preemptions = 3}}, [] {
  TimerTrial trial({.core_size = 1});
  run(trial);
});

}  // namespace ctlpool::model::captures_own_future
