// SPDX-License-Identifier: MIT
// A result comes just as its time is up, or long before; and a value is shared as it is taken.
#include <ctlpool/compose.hpp>
#include <string>

#include "timer_trial.hpp"

namespace ctlpool::model::timeout_against_result {

using ctlpool::detail::capture;

void timed(bool is_due) {
  TimerTrial trial({.core_size = 1});
  Promise<int, ModelSync> promise;
  Future<int, ModelSync> limited;
  set_up([&] { limited = with_timeout(*trial, promise.future(), 1s); });
  if (is_due) advance_clock(1s);
  bool is_set = false;
  race(Actor("producer", [&] { is_set = promise.set_value(1); }), Actor("waiter", [&] {
         const bool has_timed_out = capture([&] { limited.get(); }) != nullptr;
         expect(is_due || !has_timed_out, "NeverEarly: it timed out before its time");
         expect(!has_timed_out || !promise.set_value(2), "FuturesResolve: what was late goes on");
         expect(trial->stats().queued == 0, "TimersEnd: the timer outlived the result");
       }));
  expect(is_set || promise.future().is_cancelled(),
         "FuturesResolve: what was late is not cancelled");
  trial.finish();
}

void shared() {
  refine_futures();
  Promise<std::string, ModelSync> promise;
  const auto future = promise.future();
  promise.set_value("value");
  bool is_shared = false;
  race(Actor("sharer", [&] { is_shared = !capture([&] { future.share(); }); }),
       Actor("taker", [&] { expect(future.get() == "value", "EndIsFinal: a value was torn"); }));
  std::string again;
  (void)capture([&] { again = future.get(); });
  expect(again == (is_shared ? "value" : ""), "EndIsFinal: share() gave the wrong answer");
}

constexpr const char* promises = "FuturesResolve EndIsFinal";

const Model due_model({"timeout_against_result.due", promises, {.preemptions = 2}},
                      [] { timed(true); });
const Model early_model({"timeout_against_result.early", promises, {.preemptions = 2}},
                        [] { timed(false); });
const Model shared_model({"timeout_against_result.shared", promises, {.preemptions = 2}}, shared);

}  // namespace ctlpool::model::timeout_against_result
