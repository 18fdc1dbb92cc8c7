// SPDX-License-Identifier: MIT
// Workers wait for futures of their own pool. A wait that cannot end is an error, and no other is.
#include <stdexcept>

#include "trial.hpp"

namespace ctlpool::model::wait_against_wait {

bool is_refused(const Job::Result& future) {
  try {
    future.wait();
    return false;
  } catch (const std::logic_error&) {
    return true;
  }
}

void cycle() {
  Trial trial({.core_size = 2});
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  Gate go;
  bool is_either_refused = false;
  const auto waits_for = [&](Job& other) {
    return [&] {
      go.wait();
      if (is_refused(other.future)) is_either_refused = true;
    };
  };
  a.action = waits_for(b);
  b.action = waits_for(a);
  set_up([&] {
    trial.submit(a);
    trial.submit(b);
  });
  go.open();
  relying_on("FuturesResolve", [&] { a.future.wait(); });
  trial.finish();
  expect(is_either_refused, "FuturesResolve: two tasks both outlasted each other");
}

void without_running(std::size_t workers) {
  Trial trial({.core_size = workers, .run_awaited_tasks = false});
  Job& outer = trial.job("outer task");
  Job& inner = trial.job("inner task");
  outer.action = [&] {
    expect(is_refused(trial.submit(inner)) == (workers == 1),
           "FuturesResolve: a wait was refused though it could end, or ran its task");
  };
  trial.execute(outer);
  trial.finish();
}

/// The second worker's task ends, and that worker then waits for the first.
void chain() {
  Trial trial({.core_size = 2});
  Job& a = trial.job("task a");
  Job& b = trial.job("task b");
  Job& c = trial.job("task c");
  Gate go;
  a.action = [&] {
    go.wait();
    expect(!is_refused(b.future), "FuturesResolve: a wait was refused though it could end");
  };
  b.action = [&] { go.wait(); };
  c.action = [&] {
    expect(!is_refused(a.future), "FuturesResolve: a wait was refused though it could end");
  };
  set_up([&] {
    for (Job* job : {&a, &b, &c}) trial.submit(*job);
  });
  go.open();
  trial.finish();
}

constexpr const char* promises = "FuturesResolve";

const Model cycle_model({"wait_against_wait.cycle", promises, {.preemptions = 3}}, cycle);
const Model chain_model({"wait_against_wait.chain", promises, {.preemptions = 3}}, chain);
const Model alone_model({"wait_against_wait.alone", promises, {.preemptions = 3}},
                        [] { without_running(1); });
const Model helped_model({"wait_against_wait.helped", promises, {.preemptions = 3}},
                         [] { without_running(2); });

}  // namespace ctlpool::model::wait_against_wait
