// SPDX-License-Identifier: MIT
// Two coroutines await one future. The thread that ends it runs the first and must pass the second
// on: to another worker, to a waiter, or back to itself if the pool stops.
#include <ctlpool/compose.hpp>
#include <functional>

#include "trial.hpp"

namespace ctlpool::model::callback_against_waiter {

using Result = Future<void, ModelSync>;

Result after(Result input, std::function<void()> action) {
  co_await input;
  expect_no_lock();
  action();
}

template <class Rival>
void on_workers(std::size_t workers, Rival rival) {
  Guarded<unsigned> runs;
  Gate has_run;
  Trial trial({.core_size = workers}, Spec::does_not_cover);
  Job& input = trial.held_job("awaited task");
  Result second;
  set_up([&] {
    trial->prestart_all_core_threads();
    after(trial.submit(input), [&] {
      if (workers > 1) relying_on("ToldOnce", [&] { has_run.wait(); });
    });
    second = after(input.future, [&] {
      ++runs.write();
      has_run.open();
    });
  });
  input.released.open();
  rival(trial);
  relying_on("ToldOnce", [&] { second.get(); });
  expect(runs.read() == 1, "ToldOnce: a coroutine did not go on once");
  trial.finish();
}

/// The first waits for a task, which waits for the second.
void outside() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  set_up([&] { trial->prestart_core_thread(); });
  Promise<void, ModelSync> promise;
  Result second;
  Job& waiter = trial.job("waiting task");
  waiter.action = [&] { second.get(); };
  const Result first = after(promise.future(), [&] { trial.submit(waiter).get(); });
  second = after(promise.future(), [] {});
  relying_on("WaitEnds", [&] { promise.set_value(); });
  expect(first.is_done() && second.is_done(), "ToldOnce: a coroutine was left behind");
  trial.finish();
}

constexpr const char* promises = "ToldOnce WaitEnds";

const Model worker_model({"callback_against_waiter.other_worker", promises, {.preemptions = 1}},
                         [] { on_workers(2, [](Trial& /*trial*/) {}); });
const Model stop_model({"callback_against_waiter.shutdown_now", promises, {.preemptions = 2}},
                       [] { on_workers(1, [](Trial& trial) { trial->shutdown_now(); }); });
const Model outside_model({"callback_against_waiter.outside", promises, {.preemptions = 2}},
                          outside);

}  // namespace ctlpool::model::callback_against_waiter
