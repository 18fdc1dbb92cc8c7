// SPDX-License-Identifier: MIT
// Which thread runs the work of a group, a loop or a composed future, on a clock that the tests
// move.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <ctlpool/compose.hpp>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/controlled_sync.hpp"

namespace test::sharing {

using Tasks = BasicTaskGroup<ControlledSync>;
using Handle = Future<void, ControlledSync>;
using Iteration = std::function<void(std::size_t)>;

void on_worker(ControlledPool& pool, const Action& body) { pool.submit(body).get(); }

/// How many helpers a loop asks the pool for. It must visit each index once.
std::size_t helpers_of_loop(ControlledPool& pool, std::size_t size, Duration each = {}) {
  std::vector<std::atomic<int>> visits(size);
  std::mutex clock;
  const auto before = pool.stats().submitted;
  parallel_for(pool, std::size_t{0}, size, Iteration([&](std::size_t at) {
                 ++visits.at(at);
                 const std::lock_guard lock(clock);
                 ControlledSync::advance(each);
               }));
  if (std::count(visits.begin(), visits.end(), 1) != std::ssize(visits)) {
    throw std::runtime_error("an index was not visited once");
  }
  return static_cast<std::size_t>(pool.stats().submitted - before);
}

TEST_CASE("A loop that was short stays on its caller, until it is not", "[sharing]") {
  const auto is_shared = [](std::size_t size, Duration each) {
    ControlledPool pool(presets::fixed(2));
    return helpers_of_loop(pool, size, each) != 0;
  };
  CHECK(is_shared(256, 1us));
  CHECK(is_shared(256, 0us));  // since the last one was long
  CHECK_FALSE(is_shared(256, 0us));
  CHECK_FALSE(is_shared(1001, 0us));
  CHECK(is_shared(255, 0us));
  CHECK(is_shared(1001, 1us));
  CHECK(is_shared(1001, 0us));
}

TEST_CASE("A loop that was short is shared after one slow iteration", "[sharing]") {
  ControlledPool pool(presets::fixed(2));
  for (int time = 0; time < 2; ++time) (void)helpers_of_loop(pool, 256);
  const auto before = pool.stats().submitted;
  std::atomic<int> alone{0};
  parallel_for(pool, std::size_t{0}, std::size_t{8192}, Iteration([&](std::size_t) {
                 if (pool.stats().submitted != before) return;
                 ++alone;
                 ControlledSync::advance(2ms);
               }));
  CHECK(alone == 1);
}

TEST_CASE("A loop is shared sooner right after its last time, and covers its range once",
          "[sharing]") {
  ControlledPool pool(presets::fixed(2));
  const auto is_shared = [&](Duration pause, Duration length) {
    ControlledSync::advance(pause);
    std::vector<int> visits(1001);
    const auto before = pool.stats().submitted;
    parallel_for(pool, std::size_t{0}, visits.size(), Iteration([&](std::size_t at) {
                   if (at == 0) ControlledSync::advance(length);
                   ++visits[at];
                 }));
    CHECK(visits == std::vector<int>(1001, 1));
    return pool.stats().submitted != before;
  };
  (void)is_shared(1ms, 10us);
  CHECK_FALSE(is_shared(1ms, 10us));
  CHECK(is_shared(0us, 50us));
  CHECK(is_shared(1ms, 50us));
}

TEST_CASE("A loop takes a thread for each CPU, within the pool's sizes", "[sharing]") {
  const std::size_t cpus = detail::os::affinity_cpus();
  const auto threads = [](std::size_t core, std::size_t max, bool is_on_worker) {
    ControlledPool pool({.core_size = core, .max_size = max});
    std::size_t helpers = 0;
    const Action loop = [&] { helpers = helpers_of_loop(pool, 255); };
    is_on_worker ? on_worker(pool, loop) : loop();
    return helpers + 1;
  };
  CHECK(threads(1, 1, true) == 1);
  CHECK(threads(1, 1, false) == std::min<std::size_t>(cpus, 2));
  CHECK(threads(0, 255, false) == std::min<std::size_t>(cpus, 255));
  if (cpus < 255) CHECK(threads(cpus + 1, 255, false) == cpus + 1);
}

TEST_CASE("A full pool leaves a group's task to its caller, and takes the next", "[sharing]") {
  ControlledPool pool({.core_size = 1, .queue = Queue::handoff()});
  Tasks group(pool);
  Gate gate;
  gate.occupy(pool);
  std::thread::id runner;
  const Action notes_runner = [&] { runner = std::this_thread::get_id(); };
  group.run(notes_runner);
  CHECK(runner == std::this_thread::get_id());
  gate.open();
  pool.wait_idle();
  group.run(notes_runner);
  pool.wait_idle();
  CHECK(runner != std::this_thread::get_id());
}

TEST_CASE("A worker posts a few of a group's tasks, and runs the rest at once", "[sharing]") {
  ControlledPool pool(presets::single_thread());
  std::vector<int> runs_so_far;
  on_worker(pool, [&] {
    int runs = 0;
    const Action counts = [&] { ++runs; };
    Tasks flat(pool);
    for (int i = 0; i < 10; ++i) flat.run(counts);
    runs_so_far.push_back(runs);
    Tasks late(pool);  // the pool has enough
    late.run(counts);
    runs_so_far.push_back(runs);
    flat.wait();
    runs_so_far.push_back(runs);
    late.run(counts);  // and now it has not
    runs_so_far.push_back(runs);
    late.wait();
    runs_so_far.push_back(runs);
  });
  CHECK(runs_so_far == std::vector{7, 8, 11, 11, 12});
  CHECK(finish(pool).submitted == 5);
}

TEST_CASE("With a deadline, a worker leaves a group's task to the pool", "[sharing]") {
  Journal journal;
  ControlledPool pool(presets::single_thread());
  Tasks group(pool);
  pool.execute(Action([&] {
    group.run(journal.task("task"));
    journal.add(group.wait_for(1s) ? "in time" : "late");
  }));
  CHECK(eventually([&] {
    ControlledSync::advance(1s);
    return !journal.lines().empty();
  }));
  pool.wait_idle();
  CHECK(journal.lines() == Lines{"late", "task"});
}

TEST_CASE("A worker that waits for any of several runs one only if no other can", "[sharing]") {
  Journal journal;
  ControlledPool pool(presets::fixed(2));
  Promise<void, ControlledSync> quick;
  Gate gate;
  const Handle other = pool.submit(Action([hold = gate.task(), late = quick.future()] {
    hold();
    late.wait();
  }));
  gate.await_arrivals(1);
  const Handle waiter = pool.submit(Action([&] {
    const std::vector futures{pool.submit(journal.task("queued")), quick.future()};
    journal.add(std::to_string(when_any(futures).get()));
  }));
  CHECK(eventually([&] { return pool.stats().submitted == 3; }));
  CHECK(has_waiters(1));
  CHECK(journal.lines().empty());
  SECTION("another is done first") {
    quick.set_value();
    waiter.get();
    CHECK(journal.lines().front() == "1");
  }
  SECTION("the other worker begins to wait too") {
    gate.open();
    waiter.get();
    CHECK(journal.lines() == Lines{"queued", "0"});
  }
}

Handle awaits_in_turn(ControlledPool& pool, Action task) {
  for (int turn = 0; turn < 3; ++turn) co_await pool.submit(task);
}

// The clock stands still, so a waiter that left anything to its next look would wait for ever.
TEST_CASE("A worker runs at once all that a composed future comes to need", "[sharing]") {
  ControlledPool pool(presets::single_thread());
  int runs = 0;
  const Action counts = [&] { ++runs; };
  const std::function<Handle()> submits = [&] { return pool.submit(counts); };
  const Handle waiter = pool.submit(Action([&] {
    const Handle chain = submits().then(pool, counts).then(pool, submits);
    when_all(std::vector{chain, awaits_in_turn(pool, counts), submits()}).get();
  }));
  CHECK(eventually([&] { return waiter.is_done(); }));
  CHECK(runs == 7);
}

TEST_CASE("That includes a timer that is due at this very moment", "[sharing]") {
  ControlledTimers pool(presets::single_thread());
  const Handle waiter =
      pool.submit(Action([&] { when_all(std::vector{pool.submit(Action(nothing))}).get(); }));
  CHECK(eventually([&] { return waiter.is_done(); }));
}

TEST_CASE("It runs no timer before its time, and no periodic one", "[sharing]") {
  Journal journal;
  ControlledTimers pool(presets::single_thread());
  const bool repeats = GENERATE(false, true);
  Handle timer;
  pool.execute(Action([&] {
    timer = repeats ? pool.schedule_at_fixed_rate(0s, 1h, journal.task("periodic"))
                    : pool.schedule(1h, journal.task("early"));
    journal.add("waits");
    when_all(std::vector{timer}).wait();
  }));
  REQUIRE(eventually([&] { return !journal.lines().empty() && ControlledSync::waiters == 1; }));
  CHECK(timer.cancel());
  finish(pool);
  CHECK(journal.lines() == Lines{"waits"});
}

/// Has `task` run on another worker, calls `is_taken` and waits for the task.
using Wait = void (*)(ControlledPool& pool, const Action& task, const Action& is_taken);

void for_future(ControlledPool& pool, const Action& task, const Action& is_taken) {
  const Handle future = pool.submit(task);
  is_taken();
  future.get();
}

void for_composed(ControlledPool& pool, const Action& task, const Action& is_taken) {
  const Handle future = when_all(std::vector{pool.submit(task)});
  is_taken();
  future.get();
}

void for_group(ControlledPool& pool, const Action& task, const Action& is_taken) {
  Tasks group(pool);
  group.run(task);
  is_taken();
  group.wait();
}

TEST_CASE("A blocked worker runs its task itself once the other waits, in any way", "[sharing]") {
  const Wait wait = GENERATE(&for_future, &for_composed, &for_group);
  const bool blocks_first = GENERATE(false, true);
  Journal journal;
  ControlledPool pool({.core_size = 2, .queue = Queue::handoff(), .rejection = Rejection::block});
  Gate waiter;
  Gate submitter;
  const Action submits = [&, hold = submitter.task()] {
    hold();
    pool.execute(journal.task("ran"));
  };
  const Handle outer = pool.submit(Action([&] { wait(pool, submits, waiter.task()); }));
  waiter.await_arrivals(1);
  submitter.await_arrivals(1);
  (blocks_first ? submitter : waiter).open();
  CHECK(has_waiters(1));
  CHECK(journal.lines().empty());
  (blocks_first ? waiter : submitter).open();
  CHECK(eventually([&] { return outer.is_done(); }));
  CHECK(journal.lines() == Lines{"ran"});
  pool.shutdown();
}

}  // namespace test::sharing
