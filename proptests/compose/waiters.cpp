// SPDX-License-Identifier: MIT
// What a waiter runs, what it leaves alone, and which waits are refused.
#include <atomic>
#include <ctlpool/compose.hpp>
#include <functional>
#include <latch>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/controlled_sync.hpp"

namespace test::waiters {

using Catch::Matchers::ContainsSubstring;
using Body = std::function<int()>;
using Step = std::function<int(int)>;

Future<int> awaits(Future<int> input) { co_return co_await input; }

Future<int> first_of_all(Future<int> input) {
  const Future<std::vector<int>> all = when_all(std::vector<Future<int>>(1, input));
  co_return (co_await all).front();
}

TEST_CASE("A wait that needs the waiter's own result throws, by any path", "[waiters]") {
  ThreadPool pool(presets::fixed(GENERATE(1U, 2U)));
  const std::vector<std::function<void(const Future<int>&)>> waits{
      [&](const auto& own) { own.then(pool, Step(std::negate())).get(); },
      [&](const auto& own) { first_of_all(own).get(); },
      [&](const auto& own) { awaits(awaits(own)).get(); },
      [&](const auto& own) {
        when_any(std::vector{own, awaits(own)}).get();
      },
  };
  for (const auto& wait : waits) {
    std::latch known(1);
    const Future<int> own = pool.submit(Body([&] {
      known.wait();
      wait(own);
      return 0;
    }));
    known.count_down();
    REQUIRE(own.wait_for(patience));
    CHECK_THROWS_WITH(own.get(), ContainsSubstring("its own future"));
  }
}

TEST_CASE("A race that another future can still win is no such wait", "[waiters]") {
  ThreadPool pool(presets::single_thread());
  std::latch known(1);
  const Future<int> own = pool.submit(Body([&] {
    known.wait();
    return static_cast<int>(when_any(std::vector{own, pool.submit(Body([] { return 0; }))}).get());
  }));
  known.count_down();
  CHECK(own.get() == 1);
}

Future<int> awaits_itself(Future<void> start, const Future<int>& own) {
  co_await start;
  co_return co_await own;
}

TEST_CASE("A coroutine that awaits its own future gets an error", "[waiters]") {
  Promise<void> start;
  Future<int> own;
  own = awaits_itself(start.future(), own);
  start.set_value();
  CHECK_THROWS_WITH(own.get(), ContainsSubstring("its own future"));
}

Future<int> levels(ThreadPool& pool, int left) {
  co_await resume_on(pool);
  co_return left == 1 ? 1 : levels(pool, left - 1).get() + 1;
}

TEST_CASE("The only worker may wait for coroutines that hop to its pool", "[waiters]") {
  ThreadPool pool(presets::single_thread());
  CHECK(pool.submit(Body([&] { return levels(pool, 20).get(); })).get() == 20);
}

TEST_CASE("Hops that are refused nest to any depth", "[waiters]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::handoff(), .rejection = Rejection::caller_runs});
  const Gate gate;
  gate.occupy(pool);
  CHECK(levels(pool, 100).get() == 100);
}

Future<void> add_under_lock(Future<int> input, std::mutex& mutex, int& total) {
  const int value = co_await input;
  const std::lock_guard lock(mutex);
  total += value;
}

TEST_CASE("A waiter runs no stranger's coroutine or continuation", "[waiters]") {
  std::mutex mutex;
  int total = 0;
  ThreadPool pool(
      {.core_size = 1, .queue = Queue::bounded(2), .rejection = Rejection::caller_runs});
  std::latch known(1);
  Future<int> shared;
  const Future<void> waiter = pool.submit(Action([&] {
    known.wait();
    const std::lock_guard lock(mutex);
    total += shared.get();
  }));
  shared = pool.submit(Body([] { return 1; }));
  std::vector strangers{add_under_lock(shared, mutex, total)};
  for (int i = 0; i < 4; ++i) {  // more than the queue has room for
    strangers.push_back(shared.then(pool, [&](int value) {
      const std::lock_guard lock(mutex);
      total += value;
    }));
  }
  known.count_down();
  REQUIRE(when_all(strangers).wait_for(patience));
  waiter.get();
  CHECK(total == 6);
}

TEST_CASE("A wait visits each future once, however many paths lead there", "[waiters]") {
  ThreadPool pool(presets::single_thread());
  Promise<void> start;
  const Future<void> waiter = pool.submit(Action([&] {
    std::vector layer{start.future(), start.future()};
    for (int i = 0; i < 60; ++i) layer = {when_all(layer), when_all(layer)};
    layer.push_back(pool.submit(Action([&] { start.set_value(); })));
    when_all(layer).get();
  }));
  CHECK(waiter.wait_for(patience));
}

// On this clock a timed sleep wakes up again and again, so a poll would show.
TEST_CASE("A worker that waits for a composed future sleeps until it is told", "[waiters]") {
  ControlledPool pool(presets::single_thread());
  std::vector<Promise<void, ControlledSync>> promises(2);
  const std::vector futures{promises[0].future(), promises[1].future()};
  const bool is_race = GENERATE(false, true);
  const auto waiter =
      pool.submit(Action([&] { is_race ? when_any(futures).wait() : when_all(futures).wait(); }));
  REQUIRE(eventually([&] { return pool.stats().active == 1 && ControlledSync::waiters == 1; }));
  const int before = ControlledSync::wake_ups;
  std::this_thread::sleep_for(20ms);  // in which nothing must happen
  CHECK(ControlledSync::wake_ups - before <= 1);
  promises.clear();
  waiter.get();
}

TEST_CASE("A race leaves its work to a worker that is only busy", "[waiters]") {
  ThreadPool pool(presets::fixed(2));
  ScheduledPool timers(presets::single_thread());
  const Gate gate;
  gate.occupy(pool);
  const Body races = [&] {
    const Future<void> work = pool.submit(Action(nothing));
    const Future<void> timer = timers.schedule(50ms, Action(nothing));
    return static_cast<int>(when_any(std::vector{work, timer}).get());
  };
  CHECK(pool.submit(races).get() == 1);
}

TEST_CASE("The only worker runs a timed batch itself, and still keeps its time", "[waiters]") {
  using Job = std::function<int(std::stop_token)>;
  ThreadPool pool(presets::single_thread());
  const std::vector<Job> quick(2, [](const std::stop_token&) { return 7; });
  const std::vector<Job> endless(2, [](const std::stop_token& token) {
    await_stop(token);
    return 0;
  });
  const auto on_worker = [&](const Body& body) { return pool.submit(body).get(); };
  CHECK(on_worker([&] { return pool.invoke_any(quick, 1h); }) == 7);
  CHECK(on_worker([&] { return pool.invoke_all(quick, 1h).back().get(); }) == 7);
  CHECK_THROWS_WITH(on_worker([&] { return pool.invoke_any(endless, 5ms); }),
                    "ctlpool: invoke_any timed out");
  CHECK_THROWS_AS(on_worker([&] { return pool.invoke_all(endless, 5ms).back().get(); }),
                  CancelledError);
  CHECK(std::string(TimeoutError("a fetch").what()) == "ctlpool: a fetch timed out");
}

TEST_CASE("Work that a race could do without is run once something needs it", "[waiters]") {
  ThreadPool pool(presets::fixed(2));
  const Gate gate;
  gate.occupy(pool);
  const Action waits = [&] {
    const Future<int> work = pool.submit(Body([] { return 1; })).then(pool, Step(std::negate()));
    const Future<void> race = when_any(std::vector{work}).then(pool, [](std::size_t) {});
    const Future<void> later = pool.submit(Action(nothing)).then(pool, [&pool, work] {
      return work.then(pool, [](int) {});
    });
    when_all(std::vector{race, later}).get();
  };
  CHECK(pool.submit(waits).wait_for(patience));
}

TEST_CASE("The only worker runs the timers of a composed future as each comes due", "[waiters]") {
  Journal journal;
  ScheduledPool pool(presets::single_thread());
  const Action waits = [&] {
    when_all(std::vector{pool.schedule(100ms, journal.task("late")),
                         pool.schedule(1ms, journal.task("soon"))})
        .get();
  };
  pool.submit(waits).get();
  CHECK(journal.lines() == Lines{"soon", "late"});
}

TEST_CASE("The only worker may not wait for a continuation that it may not run", "[waiters]") {
  ThreadPool pool({.core_size = 1, .run_awaited_tasks = false});
  const Future<int> done = pool.submit(Body([] { return 1; }));
  done.wait();
  const Future<int> waiter =
      pool.submit(Body([&] { return done.then(pool, Step(std::negate())).get(); }));
  REQUIRE(waiter.wait_for(patience));
  CHECK_THROWS_WITH(waiter.get(), ContainsSubstring("deadlock"));
}

TEST_CASE("A waiter finds in one pass that a race's input is needed after all", "[waiters]") {
  ThreadPool pool({.core_size = 1});
  const Future<int> waiter = pool.submit(Body([&] {
    Promise<void> rival;
    Future<void> top = pool.submit(Action(nothing));
    for (int rung = 0; rung < 60; ++rung) top = when_all(std::vector{top, top});
    const Future<std::size_t> race = when_any(std::vector{top, rival.future()});
    when_all(race, when_all(std::vector{top})).wait();
    return static_cast<int>(race.get());
  }));
  REQUIRE(waiter.wait_for(patience));
  CHECK(waiter.get() == 0);
}

TEST_CASE("A waiter outside a full pool wakes for a task that only it can run", "[waiters]") {
  ControlledPool pool({.core_size = 1, .queue = Queue::bounded(1)});
  BasicTaskGroup<ControlledSync> group(pool);
  Gate gate;
  group.run(gate.task());
  gate.await_arrivals(1);
  pool.execute(Action(nothing));
  Caller waiter([&] { group.wait(); });
  CHECK(has_waiters(1));
  std::atomic<bool> has_run{false};
  group.run([&](const std::stop_token& /*stop*/) { has_run = true; });
  CHECK(eventually([&] { return has_run.load(); }));
  gate.open();
  waiter.join();
}

}  // namespace test::waiters
