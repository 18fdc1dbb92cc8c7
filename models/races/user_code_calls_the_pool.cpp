// SPDX-License-Identifier: MIT
// Tasks and hooks call the pool, and throw, while it is shut down. None runs under its lock.
#include "trial.hpp"

namespace ctlpool::model::user_code_calls_the_pool {

void task_submits() {
  Trial trial({.core_size = 1});
  Job& outer = trial.job("outer task");
  Job& inner = trial.job("inner task");
  outer.action = [&] {
    (void)trial.offer(inner);
    try {
      trial->await_termination();
      fail("Terminates: a worker waited for itself, and returned");
    } catch (const std::logic_error&) {
      note("may not wait");
    }
  };
  trial.execute(outer);
  trial->shutdown();
  trial.finish();
}

void everything_throws() {
  Trial* self = nullptr;
  const auto hook = [&] {
    expect_no_lock();
    (void)(*self)->stats();
    throw 1;
  };
  Trial trial({.core_size = 1,
               .before_execute = hook,
               .after_execute = [&](const std::exception_ptr&) { hook(); }});
  self = &trial;
  Job& job = trial.job("task");
  job.action = [] { throw 2; };
  trial.execute(job);
  trial->shutdown();
  trial.finish();
  expect(trial.errors() == 3, "OneFate: an error was lost, or a hook was called twice");
}

void task_stops_the_pool() {
  Trial trial({.core_size = 1});
  Job& job = trial.job("task");
  job.action = [&] { trial.shutdown_now(); };
  trial.execute(job);
  (void)trial.offer(trial.job("later task"));
  trial.finish();
}

constexpr const char* promises = "NoUserCodeUnderLock Terminates OneFate Drains";

const Model submit_model({"user_code_calls_the_pool.submit", promises, {.preemptions = 4}},
                         task_submits);
const Model throws_model({"user_code_calls_the_pool.throws", promises, {.preemptions = 4}},
                         everything_throws);
const Model stop_model({"user_code_calls_the_pool.stop", promises, {.preemptions = 4}},
                       task_stops_the_pool);

}  // namespace ctlpool::model::user_code_calls_the_pool
