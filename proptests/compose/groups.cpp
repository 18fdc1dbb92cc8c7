// SPDX-License-Identifier: MIT
// TaskGroup.
#include <atomic>
#include <cstddef>
#include <ctlpool/compose.hpp>
#include <functional>
#include <latch>
#include <optional>
#include <stdexcept>
#include <thread>

#include "support/any_pool.hpp"
#include "support/controlled_sync.hpp"

namespace test::groups {

using Catch::Matchers::ContainsSubstring;
using Stoppable = std::function<void(std::stop_token)>;

int fibonacci(ThreadPool& pool, int n) {
  if (n < 2) return n;
  int first = 0;
  TaskGroup group(pool);
  group.run(Action([&] { first = fibonacci(pool, n - 1); }));
  const int second = fibonacci(pool, n - 2);
  group.wait();
  return first + second;
}

TEST_CASE("Groups nest in any pool, and put few tasks in its queue", "[groups]") {
  ThreadPool pool(any_pool());
  int result = 0;
  anywhere(pool, [&] { result = fibonacci(pool, 18); });
  CHECK(result == 2584);
  CHECK(finish(pool).rejected == 0);
}

TEST_CASE("Recursion does not start a thread for each call", "[groups]") {
  ThreadPool pool(presets::cached());
  CHECK(pool.submit(std::function<int()>([&] { return fibonacci(pool, 18); })).get() == 2584);
  CHECK(finish(pool).largest_pool_size < 200);
}

void descend(ThreadPool& pool, int depth, std::atomic<int>& reached) {
  ++reached;
  TaskGroup group(pool);
  if (depth != 1) group.run(Action([&] { descend(pool, depth - 1, reached); }));
  group.wait();
}

TEST_CASE("Neither nested groups nor a chain in one overflows the stack", "[groups]") {
  ThreadPool pool(
      {.core_size = 1, .queue = Queue::handoff(), .stack_size = std::size_t{256} * 1024});
  std::atomic<int> reached{0};
  pool.submit(Action([&] { descend(pool, 5000, reached); })).get();
  CHECK(reached == 5000);

  Gate gate;
  if (GENERATE(false, true)) gate.occupy(pool);
  TaskGroup group(pool);
  const Action link = [&] {
    if (++reached < 25'000) group.run(link);
  };
  group.run(link);
  group.wait();
  CHECK(reached == 25'000);
}

TEST_CASE("The first exception cancels the rest, and the group is then as new", "[groups]") {
  ThreadPool pool(presets::fixed(2));
  TaskGroup group(pool);
  Gate gate;
  std::atomic<int> ran{0};
  group.run(Stoppable([&, hold = gate.task()](const std::stop_token& token) {
    hold();
    await_stop(token);
    throw std::runtime_error("second");
  }));
  group.run(Action([hold = gate.task()] {
    hold();
    throw std::runtime_error("first");
  }));
  gate.await_arrivals(2);
  for (int i = 0; i < 10; ++i) group.run(Action([&] { ++ran; }));
  gate.open();
  CHECK_THROWS_WITH(group.wait(), "first");
  CHECK(ran == 0);
  group.run(
      Stoppable([&](const std::stop_token& token) { ran += token.stop_requested() ? 0 : 1; }));
  CHECK(group.wait_for(patience));
  CHECK(ran == 1);
}

TEST_CASE("An exception from a task that ran at once waits for wait()", "[groups]") {
  ThreadPool pool(presets::single_thread());
  bool has_returned = false;
  const Action nested = [&] {
    TaskGroup group(pool);
    for (int i = 0; i < 10; ++i) group.run(Action(nothing));  // more than a worker posts
    group.run(Action([] { throw 1; }));
    has_returned = true;
    group.wait();
  };
  CHECK_THROWS_AS(pool.submit(nested).get(), int);
  CHECK(has_returned);
}

TEST_CASE("A group times out and is cancelled alone", "[groups]") {
  Journal journal;
  ThreadPool pool(presets::single_thread());
  Gate started;
  started.open();
  TaskGroup other(pool);
  {
    TaskGroup group(pool);
    group.run(Stoppable([&](const std::stop_token& token) {
      started.task()();
      await_stop(token);
      journal.add("stopped");
    }));
    group.run(journal.task("never"));
    other.run(journal.task("other"));
    started.await_arrivals(1);
    CHECK_FALSE(group.wait_for(1ms));
    SECTION("by cancel") {
      group.cancel();
      group.run(journal.task("never"));
      group.wait();
    }
    SECTION("by its destructor") {}
  }
  other.wait();
  CHECK(journal.lines() == Lines{"stopped", "other"});
}

TEST_CASE("A group sees its pool's shutdown", "[groups]") {
  ThreadPool pool(presets::single_thread());
  TaskGroup group(pool);
  Gate started;
  started.open();
  group.run(Stoppable([&](const std::stop_token& token) {
    started.task()();
    await_stop(token);
  }));
  started.await_arrivals(1);
  group.run(Action(nothing));
  pool.shutdown_now();
  CHECK_THROWS_AS(group.wait(), CancelledError);
  CHECK(refusal_of([&] { group.run(Action(nothing)); }) == Refusal::shutdown);
  CHECK(refusal_of([&] { parallel_for(pool, 0, 1, [](int) {}); }) == Refusal::shutdown);
}

TEST_CASE("shutdown_now asks a group's running task to stop, and cancels nothing", "[groups]") {
  ThreadPool pool(presets::single_thread());
  TaskGroup group(pool);
  Gate gate;
  bool was_asked = false;
  group.run(Stoppable([&, hold = gate.task()](const std::stop_token& token) {
    hold();
    was_asked = token.stop_requested();
  }));
  gate.await_arrivals(1);
  pool.shutdown_now();
  gate.open();
  CHECK_NOTHROW(group.wait());
  CHECK(was_asked);
}

TEST_CASE("A task that waits for its own group gets an error", "[groups]") {
  ThreadPool pool(presets::single_thread());
  TaskGroup group(pool);
  group.run(Action([&] { group.wait(); }));
  CHECK_THROWS_WITH(group.wait(), ContainsSubstring("its own group"));
}

TEST_CASE("A worker that waits takes the tasks that its group's tasks have made", "[groups]") {
  ThreadPool pool(presets::fixed(2));
  std::latch taken(1);
  std::latch met(2);
  const Action meet = [&] { met.arrive_and_wait(); };
  const Action outer = [&] {
    TaskGroup group(pool);
    group.run(Action([&] {
      taken.count_down();
      TaskGroup inner(pool);
      inner.run(meet);
      meet();
      inner.wait();
    }));
    taken.wait();
    group.wait();
  };
  CHECK(pool.submit(outer).wait_for(patience));
}

TEST_CASE("The manual's example ends on a full pool", "[groups]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::bounded(1)});
  const Gate gate;
  gate.occupy(pool);
  pool.execute(nothing);
  TaskGroup group(pool);
  group.run(Stoppable(await_stop));
  CHECK_FALSE(group.wait_for(1ms));
  group.cancel();
  CHECK_NOTHROW(group.wait());
}

TEST_CASE("A waiter outside a full pool runs what found no room there", "[groups]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::handoff()});
  const Gate gate;
  gate.occupy(pool);
  bool has_run = false;
  TaskGroup group(pool);
  group.run(Stoppable([&](const std::stop_token&) { has_run = true; }));
  CHECK_FALSE(has_run);
  group.wait();
  CHECK(has_run);
}

TEST_CASE("What a worker adds to a group runs, though nobody waits for it", "[groups]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::handoff()});
  std::atomic<int> ran{0};
  TaskGroup group(pool);
  const Action adds = [&] {
    for (int i = 0; i < 5; ++i) group.run(Action([&] { ++ran; }));
  };
  pool.submit(adds).get();
  finish(pool);
  CHECK(ran == 5);
}

TEST_CASE("A wait covers a task that is running inside run()", "[groups]") {
  ThreadPool pool(presets::single_thread());
  std::optional<TaskGroup> group;
  Gate gate;
  const Future<void> adder = pool.submit(Action([&] {
    group.emplace(pool);
    TaskGroup others(pool);
    for (int i = 0; i < 4; ++i) others.run(Action(nothing));
    group->run(gate.task());
  }));
  gate.await_arrivals(1);
  CHECK_FALSE(adder.is_done());
  CHECK_FALSE(group->wait_for(5ms));
  const std::jthread opener([&] { gate.open(); });
  group->wait();
  adder.get();
}

TEST_CASE("Every waiter of a group sees its failure", "[groups]") {
  ControlledPool pool(presets::single_thread());
  BasicTaskGroup<ControlledSync> group(pool);
  Gate gate;
  group.run(Action([hold = gate.task()] {
    hold();
    throw 1;
  }));
  gate.await_arrivals(1);
  Caller first([&] { group.wait(); });
  Caller second([&] { group.wait(); });
  CHECK(has_waiters(2));
  gate.open();
  CHECK_THROWS_AS(first.join(), int);
  CHECK_THROWS_AS(second.join(), int);
  CHECK_NOTHROW(group.wait());
}

TEST_CASE("While the queue has room, a group runs no more at once than the pool", "[groups]") {
  ThreadPool pool({.core_size = 1, .queue = GENERATE(Queue::unbounded(), Queue::bounded(100))});
  std::atomic<int> on_caller{0};
  const Action notes = [&, caller = std::this_thread::get_id()] {
    on_caller += std::this_thread::get_id() == caller ? 1 : 0;
    std::this_thread::yield();
  };
  TaskGroup group(pool);
  for (int i = 0; i < 20; ++i) {
    group.run(Action([&] {
      for (int job = 0; job < 20; ++job) group.run(notes);
    }));
  }
  group.wait();
  CHECK(on_caller == 0);
}

TEST_CASE("An exception between run and wait does not deadlock nested groups", "[groups]") {
  ThreadPool pool(any_pool());
  TaskGroup outer(pool);
  outer.run(Action([&] {
    TaskGroup middle(pool);
    for (int i = 0; i < 4; ++i) middle.run(Action([&] { (void)fibonacci(pool, 8); }));
    throw 1;
  }));
  CHECK_THROWS_AS(outer.wait(), int);
}

TEST_CASE("A group's tasks that shutdown_now has returned can be run, and may nest", "[groups]") {
  ThreadPool pool(presets::single_thread());
  const Gate gate;
  gate.occupy(pool);
  int result = 0;
  TaskGroup group(pool);
  group.run(Action([&] { result = fibonacci(pool, 6); }));
  for (Task& task : pool.shutdown_now()) task();
  group.wait();
  CHECK(result == 8);
}

Future<void> throws_after(Future<void> reply) {
  co_await reply;
  throw 1;
}

TEST_CASE("A task that returns a future counts until that is done", "[groups]") {
  ThreadPool pool(presets::single_thread());
  Promise<void> reply;
  const Promise<void> distant;
  TaskGroup group(pool);
  for (const bool fails : {true, false}) {
    group.run([&, fails] { return fails ? throws_after(reply.future()) : distant.future(); });
  }
  pool.wait_idle();
  CHECK_FALSE(group.wait_for(1ms));
  reply.set_value();
  CHECK_THROWS_AS(group.wait(), int);
  CHECK(distant.future().is_cancelled());
}

/// How long the chain is in which a worker's calls look themselves up.
std::size_t presences_at(ThreadPool& pool, int depth) {
  std::size_t length = 0;
  if (depth == 0) {
    using Presence = detail::Presence<StdSync>;
    for (auto* one = static_cast<Presence*>(StdSync::thread_slot()); one; one = one->outer()) {
      ++length;
    }
    return length;
  }
  TaskGroup group(pool);
  group.run(Action([&] { length = presences_at(pool, depth - 1); }));
  group.wait();
  return length;
}

TEST_CASE("A call costs no more for being deeply nested", "[groups]") {
  ThreadPool pool(presets::single_thread());
  CHECK(presences_at(pool, 200) == presences_at(pool, 2));
}

void nest_groups(ThreadPool& pool) {
  TaskGroup group(pool);
  group.run(Action([&] { nest_groups(pool); }));
  group.wait();
}

TEST_CASE("Groups that nest too deeply on their caller get an error", "[groups]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::handoff()});
  const Gate gate;
  gate.occupy(pool);
  CHECK_THAT(message_of<std::length_error>([&] { nest_groups(pool); }),
             ContainsSubstring("nested too deeply: the limit is a stack of"));
}

}  // namespace test::groups
