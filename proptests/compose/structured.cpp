// SPDX-License-Identifier: MIT
// Awaiting a group, tuples of futures, time-outs, shared results, and what a continuation may take.
#include <array>
#include <atomic>
#include <ctlpool/compose.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <variant>

#include "support/allocations.hpp"
#include "support/any_pool.hpp"
#include "support/child.hpp"

namespace test::structured {

using Catch::Matchers::ContainsSubstring;
using Stoppable = std::function<void(std::stop_token)>;

Future<void> joins_its_group(ThreadPool& pool, int depth, std::atomic<int>& leaves) {
  TaskGroup group(pool);
  for (int child = 0; child < 3; ++child) {
    depth == 0 ? group.run(Action([&] { ++leaves; }))
               : group.run([&, depth] { return joins_its_group(pool, depth - 1, leaves); });
  }
  co_await group.join();
}

TEST_CASE("Coroutines await nested groups, in any pool and under a waiting worker",
          "[structured]") {
  ThreadPool pool(any_pool());
  std::atomic<int> leaves{0};
  anywhere(pool, [&] { joins_its_group(pool, 3, leaves).get(); });
  CHECK(leaves == 81);
}

TEST_CASE("join ends as wait would, and the first failure stops the rest", "[structured]") {
  ThreadPool pool({.core_size = 1});
  TaskGroup group(pool);
  CHECK(group.join().is_done());

  Gate gate;
  gate.occupy(pool);
  int runs = 0;
  group.run(Action([] { throw std::runtime_error("first"); }));
  for (int task = 0; task < 100; ++task) group.run(Action([&] { ++runs; }));
  const std::stop_token token = group.stop_token();
  const std::vector joins{group.join(), group.join()};
  CHECK(group.join().cancel());
  CHECK((!joins[0].is_done() && !token.stop_requested()));
  gate.open();
  for (const Future<void>& joined : joins) CHECK_THROWS_WITH(joined.get(), "first");
  CHECK((runs == 0 && token.stop_requested() && !group.stop_token().stop_requested()));

  group.run(Action([&] { ++runs; }));
  group.join().get();
  CHECK(runs == 1);
}

TEST_CASE("A group's token stops at cancel and at shutdown_now", "[structured]") {
  ThreadPool pool({.core_size = 1});
  TaskGroup group(pool);
  const std::stop_token token = group.stop_token();
  GENERATE(false, true) ? group.cancel() : void(pool.shutdown_now());
  CHECK(token.stop_requested());
  CHECK_NOTHROW(group.join().get());
}

TEST_CASE("A join outlives its group, and is no way to wait for oneself", "[structured]") {
  ThreadPool pool({.core_size = 1});
  Gate gate;
  gate.occupy(pool);
  Future<void> joined;
  {
    TaskGroup dropped(pool);
    dropped.run(Action(nothing));
    joined = dropped.join();
  }
  CHECK_NOTHROW(joined.get());

  TaskGroup group(pool);
  const Action in_inner_group = [&] {
    TaskGroup inner(pool);
    inner.run(Action([&] { joined.get(); }));
    inner.wait();
  };
  const std::array ways{Action([&] { (void)group.join(); }), Action([&] { joined.get(); }),
                        in_inner_group};
  group.run(ways.at(GENERATE(0U, 1U, 2U)));
  joined = group.join();
  gate.open();
  CHECK_THROWS_WITH(joined.get(), ContainsSubstring("deadlock"));
}

/// Has the only worker make `group`, and run `task` inside run(): it has posted enough already.
Future<void> run_by_maker(ThreadPool& pool, std::optional<TaskGroup>& group, const Action& task) {
  return pool.submit(Action([&pool, &group, task] {
    TaskGroup others(pool);
    for (int posted = 0; posted < 2; ++posted) others.run(Action(nothing));
    group.emplace(pool).run(task);
  }));
}

TEST_CASE("join covers a task that another thread is running inside run()", "[structured]") {
  ThreadPool pool({.core_size = 1});
  std::optional<TaskGroup> group;
  Gate gate;
  const Future<void> maker = run_by_maker(pool, group, [&] {
    gate.task()();
    throw std::runtime_error("inside");
  });
  gate.await_arrivals(1);
  const ChildEnding forked = run_in_child([&] { (void)group->join(); });
  CHECK_THAT(forked.errors, ContainsSubstring("fork"));
  const Future<void> joined = group->join();
  CHECK(!joined.wait_for(3ms));
  gate.open();
  CHECK_THROWS_WITH(joined.get(), "inside");
  maker.get();
}

TEST_CASE("A join that cannot start its thread says so, and leaves the group whole",
          "[structured]") {
  const ChildEnding ending = run_in_child([] {
    ThreadPool pool({.core_size = 1});
    std::optional<TaskGroup> group;
    Gate gate;
    const Future<void> maker = run_by_maker(pool, group, gate.task());
    gate.await_arrivals(1);
    set_default_stack_size(SIZE_MAX / 4);
    const std::exception_ptr error = detail::capture([&] { (void)group->join(); });
    gate.open();
    maker.get();
    group->wait();
    if (error) std::rethrow_exception(error);
  });
  CHECK_THAT(ending.errors, ContainsSubstring("join() could not start a thread"));
}

TEST_CASE("Without memory a join throws or fails, and never stays pending", "[structured]") {
  ThreadPool pool({.core_size = 1});
  Gate gate;
  gate.occupy(pool);
  TaskGroup group(pool);
  group.run(Action(nothing));
  for (std::size_t successes = 0;; ++successes) {
    Future<void> joined;
    {
      const FailingAllocation shortage(successes, Shortage::lasting);
      (void)detail::capture([&] { joined = group.join(); });
      if (!shortage.has_struck()) break;
    }
    if (!joined.valid()) continue;
    REQUIRE(joined.is_done());
    CHECK_THROWS_AS(joined.get(), std::bad_alloc);
  }
  gate.open();
  CHECK_NOTHROW(group.wait());
}

TEST_CASE("when_all of different types has a tuple, or the first error", "[structured]") {
  int target = 0;
  Promise<std::unique_ptr<int>> owned;
  Promise<void> signal;
  Promise<int&> reference;
  const auto all = when_all(owned.future(), signal.future(), reference.future());
  reference.set_value(target);
  const bool fails = GENERATE(false, true);
  fails ? signal.set_exception(std::make_exception_ptr(2)) : signal.set_value();
  CHECK(!all.is_done());
  owned.set_value(std::make_unique<int>(4));
  if (fails) {
    CHECK(thrown<int>([&] { all.get(); }) == 2);
  } else {
    const std::tuple<std::unique_ptr<int>, std::monostate, int&> values = all.get();
    CHECK((*std::get<0>(values) == 4 && &std::get<2>(values) == &target));
  }
}

TEST_CASE("with_timeout gives an outcome that comes in time, and its timer goes", "[structured]") {
  ScheduledPool timers({.core_size = 1});
  Promise<int> promise;
  const Future<int> timed = with_timeout(timers, promise.future(), 1h);
  CHECK(timers.stats().queued == 1);
  switch (GENERATE(0, 1, 2, 3)) {
    case 0:
      promise.set_value(5);
      CHECK(timed.get() == 5);
      CHECK(with_timeout(timers, promise.future(), 0s).get() == 5);
      break;
    case 1:
      promise.set_exception(std::make_exception_ptr(6));
      CHECK(thrown<int>([&] { timed.get(); }) == 6);
      break;
    case 2:
      CHECK((timed.cancel() && !promise.future().is_done()));
      break;
    default:
      timers.shutdown_now();
      CHECK((timed.is_cancelled() && promise.future().is_cancelled()));
  }
  CHECK(timers.stats().queued == 0);
}

TEST_CASE("with_timeout cancels what is late, even for the only worker", "[structured]") {
  ScheduledPool timers({.core_size = 1});
  ThreadPool pool({.core_size = 1});
  Promise<int> promise;
  CHECK_THROWS_WITH(with_timeout(timers, promise.future(), 1ms).get(),
                    "ctlpool: with_timeout timed out");
  CHECK(promise.future().is_cancelled());
  anywhere(pool, [&] {
    (void)thrown<TimeoutError>(
        [&] { with_timeout(timers, pool.submit(Stoppable(await_stop)), 1ms).get(); });
    with_timeout(timers, pool.submit(Action(nothing)), 1h).get();
  });
}

TEST_CASE("sleep_for ends no sooner than that, or at a stop request", "[structured]") {
  ScheduledPool timers({.core_size = 1});
  std::stop_source source;
  const auto start = std::chrono::steady_clock::now();
  sleep_for(timers, 2ms, source.get_token()).get();
  CHECK(std::chrono::steady_clock::now() - start >= 2ms);

  const Future<void> long_one = sleep_for(timers, 1h, source.get_token());
  CHECK(!long_one.is_done());
  source.request_stop();
  CHECK(cancel_reason(long_one) == CancelReason::cancelled);
  CHECK(sleep_for(timers, 0s, source.get_token()).is_cancelled());
  CHECK(timers.stats().queued == 0);
}

TEST_CASE("A continuation's token stops at cancel and at shutdown_now", "[structured]") {
  ThreadPool pool({.core_size = 1});
  Gate gate;
  gate.open();
  const Stoppable lingers = [&](const std::stop_token& stop) {
    gate.task()();
    await_stop(stop);
  };
  Promise<int> number;
  Promise<void> signal;
  Future<void> next;
  switch (GENERATE(0, 1, 2, 3)) {
    case 0:
      next = number.future().then(pool, [&](int, const std::stop_token& stop) { lingers(stop); });
      break;
    case 1:
      next = number.future().then(pool, [&](const std::stop_token& stop, int) { lingers(stop); });
      break;
    case 2:
      next = signal.future().then(pool, lingers);
      signal.set_value();
      break;
    default:
      next = signal.future().recover(
          pool, [&](const std::exception_ptr&, const std::stop_token& stop) { lingers(stop); });
      signal = {};
  }
  number.set_value(1);
  gate.await_arrivals(1);
  CHECK(!(GENERATE(false, true) ? next.cancel() : !pool.shutdown_now().empty()));
  CHECK_NOTHROW(next.get());
}

TEST_CASE("then and recover take a priority", "[structured]") {
  Journal journal;
  ThreadPool pool({.core_size = 1, .queue = Queue::priority()});
  Gate gate;
  gate.occupy(pool);
  Promise<void> done;
  done.set_value();
  const Future<void> dropped = Promise<void>().future();
  done.future().then(pool, journal.task("0"));
  done.future().then(pool, Priority{1}, journal.task("1"));
  dropped.recover(pool, Priority{2}, [&](const std::exception_ptr&) { journal.add("2"); });
  gate.open();
  finish(pool);
  CHECK(journal.lines() == Lines{"2", "1", "0"});
}

TEST_CASE("After share each consumer gets a copy, and the error names it", "[structured]") {
  const std::string text(40, 'x');
  Promise<std::string> promise;
  const Future<std::string> future = promise.future();
  promise.set_value(text);
  if (GENERATE(false, true)) {
    CHECK(future.share().share().get() == text);
    CHECK(when_all(std::vector{future, future}).get() == std::vector{text, text});
  } else {
    CHECK(future.get() == text);
    CHECK_THROWS_WITH(future.get(), ContainsSubstring("share()"));
    CHECK_THROWS_AS(future.share(), std::logic_error);
  }
}

}  // namespace test::structured
