// SPDX-License-Identifier: MIT
// Groups and continuations where the pool ends, the process forks, or followers nest deeply.
#include <array>
#include <atomic>
#include <cstdio>
#include <ctlpool/compose.hpp>
#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <vector>

#include "support/catch.hpp"
#include "support/child.hpp"
#include "support/harness.hpp"

namespace test::compose_corners {

TEST_CASE("The tasks of a group share one stop source", "[corners]") {
  ThreadPool pool(presets::fixed(2));
  std::array<std::stop_token, 2> tokens;
  TaskGroup group(pool);
  for (std::stop_token& kept : tokens) {
    group.run(std::function<void(std::stop_token)>(
        [&kept](std::stop_token token) { kept = std::move(token); }));
  }
  group.wait();
  CHECK(tokens[0].stop_possible());
  CHECK(tokens[0] == tokens[1]);
}

TEST_CASE("A cancelled group leaves nothing in the queue", "[corners]") {
  std::latch release(1);
  ThreadPool pool(presets::single_thread());
  pool.execute(Action([&] { release.wait(); }));
  TaskGroup group(pool);
  group.run(Action([] {}));
  group.cancel();
  group.wait();
  CHECK(pool.shutdown_now().empty());
  release.count_down();
  CHECK_NOTHROW(group.wait());
}

TEST_CASE("A task that its caller runs may split itself after a shutdown", "[corners]") {
  std::latch release(1);
  ThreadPool pool({.core_size = 1, .queue = Queue::handoff()});
  pool.execute(Action([&] { release.wait(); }));
  bool has_run = false;
  TaskGroup group(pool);
  group.run(Action([&] {
    pool.shutdown();
    group.run(Action([&] { has_run = true; }));
  }));
  release.count_down();
  group.wait();
  CHECK(has_run);
}

TEST_CASE("A forked child is refused by a group, and can destroy it", "[corners]") {
  std::latch release(1);
  ThreadPool pool(presets::single_thread());
  std::optional<TaskGroup> group(std::in_place, pool);
  std::latch started(1);
  group->run(Action([&] {
    started.count_down();
    release.wait();
  }));
  started.wait();
  const ChildEnding child = run_in_child([&] {
    try {
      group->run(Action([] {}));
    } catch (const RejectedError&) {
      group.reset();
      std::fputs("refused", stderr);
    }
  });
  release.count_down();
  CHECK(child.errors == "refused");
}

TEST_CASE("A task can destroy a pool that finishes its follow-ups", "[corners]") {
  const auto ended = std::make_shared<std::latch>(1);
  Options options{.core_size = 1, .on_terminated = [ended] { ended->count_down(); }};
  options.finish_follow_ups = true;
  auto pool = std::make_unique<ThreadPool>(options);
  std::latch submitted(1);
  const Future<void> done = pool->submit(Action([&] {
    submitted.wait();
    pool.reset();
  }));
  submitted.count_down();
  done.get();
  ended->wait();
  CHECK(pool == nullptr);
}

Future<void> relay(Future<void> turn, Promise<void>* next, int* sum) {
  co_await turn;
  std::array<Promise<int>, 2> parts;
  const auto both = when_all(std::vector{parts[0].future(), parts[1].future()});
  parts[0].set_value(1);
  parts[1].set_value(2);
  const std::vector<int> values = both.get();
  *sum += values[0] + values[1];
  next->set_value();
}

TEST_CASE("A deeply nested follower can wait for what it has completed", "[corners]") {
  std::array<Promise<void>, 31> turns;
  int sum = 0;
  for (std::size_t i = 0; i + 1 < turns.size(); ++i) {
    (void)relay(turns[i].future(), &turns[i + 1], &sum);
  }
  turns[0].set_value();
  CHECK(sum == 90);
}

TEST_CASE("In a forked child a wait for a group, and a continuation, name the fork", "[corners]") {
  ThreadPool pool(presets::single_thread());
  TaskGroup group(pool);
  Gate gate;
  group.run(gate.task());
  gate.await_arrivals(1);
  const Promise<void> promise;
  const Action call = GENERATE(false, true)
                          ? Action([&] { group.wait(); })
                          : Action([&] { promise.future().then(pool, Action(nothing)); });
  CHECK_THAT(run_in_child(call).errors, Catch::Matchers::ContainsSubstring("before a fork"));
}

TEST_CASE("A group refuses an empty callable, and counts what its pool refuses", "[corners]") {
  ThreadPool pool(presets::single_thread());
  TaskGroup group(pool);
  CHECK_THROWS_AS(group.run(std::function<void(std::stop_token)>()), std::invalid_argument);
  pool.shutdown();
  CHECK_THROWS_AS(group.run(Action(nothing)), RejectedError);
  CHECK(pool.stats().rejected == 1);
}

TEST_CASE("A group's task has lost its captures when wait returns", "[corners]") {
  ThreadPool pool(presets::single_thread());
  TaskGroup group(pool);
  Gate gate;
  std::shared_ptr<void> slow(nullptr, [hold = gate.task()](void*) { hold(); });
  group.run(Action([own = std::move(slow)] {}));
  gate.await_arrivals(1);
  CHECK_FALSE(group.wait_for(1ms));
}

}  // namespace test::compose_corners
