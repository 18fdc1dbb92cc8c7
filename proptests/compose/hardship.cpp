// SPDX-License-Identifier: MIT
// The compose layer without memory, without threads, and in waits that few programs make.
#include <ctlpool/compose.hpp>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace test::hardship {

using Catch::Matchers::ContainsSubstring;
using Step = std::function<int(int)>;

Future<int> awaits(Future<int> input) {
  const auto awaiter = operator co_await(input);
  auto copy = awaiter;
  co_return co_await copy;
}

Future<int> hops(ThreadPool& pool) {
  const auto awaiter = resume_on(pool);
  auto copy = awaiter;
  co_await copy;
  co_return 1;
}

TEST_CASE("Whichever allocation fails, a worker's composed work gives 1 or bad_alloc",
          "[hardship]") {
  ThreadPool pool(presets::fixed(1));
  const auto one = [&] { return pool.submit([] { return 1; }); };
  const std::vector<std::function<int()>> works{
      [&] { return one().then(pool, [&](int) { return one(); }).get(); },
      [&] {
        return when_all(std::vector{one(), hops(pool)}).get().back();
      },
      [&] {
        const Future<int> input = one();
        const Future<int> first = awaits(input);
        return awaits(input).get() * first.get();
      },
      [&] {
        TaskGroup group(pool);
        group.run([&](const std::stop_token& /*token*/) { return one(); });
        group.wait();
        return 1;
      },
  };
  const Shortage shortage = GENERATE(Shortage::once, Shortage::lasting);
  for (const auto& work : works) {
    bool has_struck = true;
    for (std::size_t successes = 0; has_struck; ++successes) {
      const Future<int> result = pool.submit([&] {
        const FailingAllocation failing(successes, shortage);
        int value = 1;
        try {
          value = work();
        } catch (const std::bad_alloc&) {
          value = failing.has_struck() ? 1 : 0;
        }
        has_struck = failing.has_struck();
        return value;
      });
      REQUIRE(result.get() == 1);
      REQUIRE(pool.wait_idle());
    }
  }
  finish(pool);
}

TEST_CASE("A group's task that may not run inside run() is refused with no thread", "[hardship]") {
  Threads threads;
  threads.fail = true;
  ThreadPool pool({.core_size = 1, .thread_factory = threads.factory()});
  TaskGroup group(pool);
  CHECK(refusal_of([&] { group.run([](const std::stop_token& /*token*/) {}); }) ==
        Refusal::no_thread);
}

TEST_CASE("A task may be one that can only be copied", "[hardship]") {
  struct CopyOnly {
    CopyOnly() = default;
    CopyOnly(const CopyOnly&) = default;
    CopyOnly(CopyOnly&&) = delete;
    int operator()() const { return 1; }
  } const body;
  CHECK(ThreadPool(presets::fixed(1)).submit(body).get() == 1);
}

TEST_CASE("A continuation on timers that are shut down is cancelled", "[hardship]") {
  ScheduledPool timers({.core_size = 1});
  Promise<int> promise;
  const Future<int> next = promise.future().then(timers, Step(std::negate()));
  timers.shutdown();
  promise.set_value(1);
  CHECK(cancel_reason(next) == CancelReason::shutdown);
}

TEST_CASE("The overflow and the queue are served in the order of arrival", "[hardship]") {
  Journal journal;
  Gate gate;
  ThreadPool pool({.core_size = 1, .queue = Queue::priority(), .measure_time = true});
  gate.occupy(pool);
  TaskGroup group(pool);
  pool.execute(Priority{-1}, journal.task("low"));
  pool.execute(journal.task("earlier"));
  group.run(journal.task("grouped"));
  pool.execute(journal.task("later"));
  pool.execute(Priority{1}, journal.task("high"));
  gate.open();
  REQUIRE(pool.wait_idle());
  CHECK(journal.lines() == Lines{"high", "earlier", "grouped", "later", "low"});
  CHECK(pool.stats().longest_queue_wait < patience);
}

TEST_CASE("A continuation takes its turn among timers", "[hardship]") {
  Journal journal;
  Gate gate;
  ScheduledPool timers({.core_size = 1});
  gate.occupy(timers);
  Promise<void> promise;
  const Future<void> next = promise.future().then(timers, journal.task("continuation"));
  timers.execute(journal.task("earlier"));
  promise.set_value();
  timers.execute(journal.task("later"));
  gate.open();
  REQUIRE(timers.wait_idle());
  CHECK(journal.lines() == Lines{"earlier", "continuation", "later"});
}

TEST_CASE("A wait for a group throws if the group needs the waiter", "[hardship]") {
  ThreadPool pool(presets::fixed(1));
  Promise<Future<void>> own;
  const std::vector<Action> waits{
      [&] {
        TaskGroup group(pool);
        for (int posted = 0; posted < 3; ++posted) group.run(Action(nothing));
        group.run(Action([&] { group.wait(); }));
        group.wait();
      },
      [&] {
        TaskGroup group(pool);
        group.run(Action([&] { parallel_for(pool, 0, 1, [&](int) { group.wait(); }); }));
        group.wait();
      },
  };
  for (const Action& wait : waits) {
    CHECK_THAT(message_of<std::logic_error>([&] { pool.submit(wait).get(); }),
               ContainsSubstring("its own group"));
  }
  const Future<void> task = pool.submit(Action([&] {
    TaskGroup group(pool);
    group.run([&] { return own.future().get().then(pool, Action(nothing)); });
    group.wait();
  }));
  own.set_value(task);
  CHECK_THAT(message_of<std::logic_error>([&] { task.get(); }), ContainsSubstring("deadlock"));
}

TEST_CASE("A capture's destructor may wait for a later follower of its input", "[hardship]") {
  ThreadPool pool(presets::fixed(1));
  Promise<int> promise;
  Future<int> later;
  bool has_waited = false;
  std::shared_ptr<void> waits(nullptr, [&](void*) {
    later.wait();
    has_waited = true;
  });
  const Future<int> first = promise.future().then(pool, Step([waits](int value) { return value; }));
  waits.reset();
  later = promise.future().then(pool, Step(std::negate()));
  promise.set_exception(std::make_exception_ptr(1));
  CHECK(has_waited);
}

TEST_CASE("A handler that throws drops the tasks that were waiting for it", "[hardship]") {
  Gate gate;
  std::vector<Future<void>> deferred;
  int depth = 0;
  std::optional<ThreadPool> pool;
  const auto handler = [&](Task /*task*/, Refusal /*why*/) {
    if (++depth < 8) return pool->execute(nothing);
    deferred.push_back(pool->submit(nothing));
    throw std::runtime_error("no more");
  };
  pool.emplace(Options{.core_size = 1, .queue = Queue::handoff(), .rejection_handler = handler});
  gate.occupy(*pool);
  CHECK(message_of<std::runtime_error>([&] { pool->execute(nothing); }) == "no more");
  gate.open();
  REQUIRE(deferred.size() == 1);
  CHECK(cancel_reason(deferred.front()) == CancelReason::dropped);
}

}  // namespace test::hardship
