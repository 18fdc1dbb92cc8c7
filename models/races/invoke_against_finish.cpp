// SPDX-License-Identifier: MIT
// The caller of invoke_any or invoke_all decides, cancels the rest and leaves, as tasks finish.
#include <optional>
#include <stop_token>

#include "trial.hpp"

namespace ctlpool::model::invoke_against_finish {

/// Fails if its value is 0.
struct Attempt {
  int value;
  int operator()() const {
    if (value == 0) throw value;
    return value;
  }
};

void any(std::size_t workers, Duration patience) {
  Trial trial({.core_size = workers});
  try {
    const int value =
        trial->invoke_any(std::array{Attempt{workers == 1 ? 0 : 1}, Attempt{2}}, patience);
    expect(value == 2 || (value == 1 && workers == 2), "invoke_any returned no task's value");
  } catch (const TimeoutError&) {
    expect(patience != Duration::max(), "invoke_any timed out with no deadline");
  }
  trial.finish();
}

void all() {
  Trial trial({.core_size = 1});
  const TimePoint deadline = ModelSync::now() + 1s;
  const auto futures = trial->invoke_all(std::array{Attempt{1}, Attempt{2}}, 1s);
  const bool all_ran = futures[0].is_done() && futures[1].is_done() && !futures[1].is_cancelled();
  expect(all_ran || ModelSync::now() >= deadline, "invoke_all returned early");
  trial.finish();
  expect(futures[0].is_done() && futures[1].is_done(), "a future is pending for ever");
}

void none_returns() {
  Trial trial({.core_size = 1});
  try {
    (void)trial->invoke_any(std::array{Attempt{0}, Attempt{0}});
    fail("invoke_any returned, though every task threw");
  } catch (int) {
    note("gets the last error");
  }
  trial.finish();
}

/// The first task runs until it is asked to stop, which frees the only worker.
void frees_worker() {
  Trial trial({.core_size = 1});
  Gate stopped;
  const auto open = [&] { stopped.open(); };
  std::optional<std::stop_callback<decltype(open)>> on_stop;
  const auto task = [&](const std::stop_token& stop) {
    expect(!on_stop, "OneFate: a task started after its batch had timed out");
    on_stop.emplace(stop, open);
    stopped.wait();
  };
  (void)trial->invoke_all(std::array{task, task}, 1s);
  trial.finish();
}

constexpr const char* promises = "FuturesResolve OneFate";

const Model any_model({"invoke_against_finish.any", promises, {.preemptions = 3}},
                      [] { any(2, Duration::max()); });
const Model any_after_error_model({"invoke_against_finish.any_after_error",
                                   promises,
                                   {.preemptions = 4, .timeouts = 1}},
                                  [] { any(1, 1s); });
const Model all_model({"invoke_against_finish.all", promises, {.preemptions = 4, .timeouts = 1}},
                      all);
const Model none_returns_model({"invoke_against_finish.none_returns", promises, {.preemptions = 3}},
                               none_returns);
const Model frees_worker_model({"invoke_against_finish.frees_worker",
                                promises,
                                {.preemptions = 2, .time_passes = true}},
                               frees_worker);

}  // namespace ctlpool::model::invoke_against_finish
