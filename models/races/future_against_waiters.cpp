// SPDX-License-Identifier: MIT
// Waiters subscribe and sleep just as the result is published. All wake, and see it.
#include "trial.hpp"

namespace ctlpool::model::future_against_waiters {

void run(Duration patience) {
  Trial trial({.core_size = 1});
  Gate released;
  Guarded<int> written;
  Future<int, ModelSync> answer;
  set_up([&] {
    answer = trial->submit([&] {
      released.wait();
      return written.write() = 42;
    });
  });
  released.open();
  const auto look = [&] { expect(answer.get() == 42 && written.read() == 42, "a wrong value"); };
  race(Actor("waiter a", look), Actor("waiter b", [&] {
         if (answer.wait_for(patience)) look();
       }));
  trial.finish();
}

/// The last handle and the worker both let go of the shared state.
void dropped_handles() {
  Trial trial({.core_size = 1});
  auto first = trial->submit([] { return std::make_unique<int>(42); });
  auto second = first;
  race(Actor("holder a", [&] { first = {}; }), Actor("holder b", [&] { second = {}; }));
  trial.finish();
}

void forever() { run(Duration::max()); }

constexpr const char* promises = "FuturesResolve";

const Model plain_model({"future_against_waiters", promises, {.preemptions = 3, .spurious = 1}},
                        forever);
const Model spin_model(
    {"future_against_waiters.spin", promises, {.preemptions = 4, .spin_rounds = 1}}, forever);
const Model timeouts_model({"future_against_waiters.timeouts",
                            promises,
                            {.preemptions = 4, .timeouts = 1}},
                           [] { run(1s); });
const Model dropped_handles_model(
    {"future_against_waiters.dropped_handles", promises, {.preemptions = 4}}, dropped_handles);

}  // namespace ctlpool::model::future_against_waiters
