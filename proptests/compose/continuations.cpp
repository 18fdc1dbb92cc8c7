// SPDX-License-Identifier: MIT
// then, recover, when_all, when_any, Promise, and coroutines that await or return a Future.
#include <ctlpool/compose.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace test::continuations {

using Catch::Matchers::ContainsSubstring;
using Step = std::function<int(int)>;
using Later = std::function<Future<int>(int)>;
using Rescue = std::function<int(std::exception_ptr)>;

const Step add_one = [](int value) { return value + 1; };
constexpr int long_chain = 20'000;  // far more than a stack holds of sanitised frames

std::exception_ptr error(const char* text) {
  return std::make_exception_ptr(std::runtime_error(text));
}

Future<int> ready(int value) {
  Promise<int> promise;
  promise.set_value(value);
  return promise.future();
}

TEST_CASE("A promise is set once, and cancels its future if it is dropped", "[continuations]") {
  Promise<int> promise;
  const Future<int> future = promise.future();
  CHECK_FALSE(future.wait_for(0s));
  SECTION("a value") {
    CHECK(promise.set_value(3));
    CHECK(future.get() == 3);
  }
  SECTION("an exception") {
    CHECK_THROWS_AS(promise.set_exception(nullptr), std::invalid_argument);
    CHECK(promise.set_exception(error("no")));
    CHECK_THROWS_WITH(future.get(), "no");
  }
  SECTION("a cancel") { CHECK(future.cancel()); }
  SECTION("another in its place") {
    Promise<int> other;
    promise = std::move(other);
    CHECK(cancel_reason(future) == CancelReason::dropped);
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    CHECK_THROWS_WITH(other.future(), ContainsSubstring("moved from"));
    return;
  }
  CHECK_FALSE(promise.set_value(4));
  CHECK_FALSE(promise.set_exception(error("late")));
}

TEST_CASE("Values of any kind go down a chain, each link a task of its pool", "[continuations]") {
  ThreadPool pool(presets::fixed(2));
  ScheduledPool timers(presets::single_thread());
  Promise<void> start;
  int target = 0;
  const Future<int&> last =
      start.future()
          .then(pool, [] { return std::make_unique<int>(6); })
          .then(timers, [&](std::unique_ptr<int> six) -> int& { return target = *six; });
  start.set_value();
  CHECK(&last.get() == &target);
  CHECK(target == 6);
  CHECK(finish(pool).completed + finish(timers).completed == 2);
}

TEST_CASE("then passes errors and cancellation on, and recover sees them", "[continuations]") {
  ThreadPool pool(presets::single_thread());
  Promise<int> promise;
  const Future<int> next =
      promise.future().then(pool, Step([](int value) { return value != 0 ? value : throw 7; }));
  std::string seen;
  const Future<int> safe = next.recover(pool, Rescue([&](const std::exception_ptr& why) {
                                          seen = describe(why);
                                          return -1;
                                        }));
  SECTION("a value") {
    promise.set_value(5);
    CHECK(safe.get() == 5);
    CHECK(seen.empty());
  }
  SECTION("an error") {
    promise.set_exception(error("early"));
    CHECK(safe.get() == -1);
    CHECK(seen == "early");
  }
  SECTION("its own error") {
    promise.set_value(0);
    CHECK(safe.get() == -1);
    CHECK(finish(pool).failed == 1);
  }
  SECTION("a cancel") {
    promise = {};
    CHECK(safe.get() == -1);
    CHECK(cancel_reason(next) == CancelReason::dropped);
  }
}

TEST_CASE("A returned future is unwrapped, and gets the cancel", "[continuations]") {
  ThreadPool pool(presets::single_thread());
  Promise<int> inner;
  const Future<int> outer = ready(1).then(pool, Later([&](int) { return inner.future(); }));
  pool.wait_idle();
  SECTION("a value") {
    inner.set_value(9);
    CHECK(outer.get() == 9);
  }
  SECTION("a cancel") {
    CHECK(outer.cancel());
    CHECK(inner.future().is_cancelled());
    CHECK(outer.is_cancelled());
  }
  CHECK_THROWS_AS(ready(1).then(pool, Later([](int) { return Future<int>(); })).get(),
                  std::logic_error);
  CHECK_THROWS_AS(ready(1).then(pool, Later([](int) -> Future<int> { throw 1; })).get(), int);
}

TEST_CASE("Cancelling a continuation frees its captures and its place", "[continuations]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::bounded(1)});
  const Gate gate;
  gate.occupy(pool);
  const auto capture = std::make_shared<int>();
  Promise<int> promise;
  const Future<int> next = promise.future().then(pool, Step([capture](int) { return 0; }));
  if (GENERATE(false, true)) promise.set_value(1);
  CHECK(next.cancel());
  CHECK(capture.use_count() == 1);
  promise.set_value(2);
  CHECK(pool.try_execute(nothing));
}

TEST_CASE("A continuation meets a full pool's policy, and never blocks", "[continuations]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::bounded(1)});
  Gate gate;
  gate.occupy(pool);
  const Future<void> queued = pool.submit(Action(nothing));
  const auto under = [&](Rejection policy) {
    pool.set_rejection(policy);
    return ready(1).then(pool, add_one);
  };
  CHECK(refusal_of([&] { under(Rejection::abort).get(); }) == Refusal::saturated);
  CHECK(under(Rejection::caller_runs).get() == 2);
  CHECK(cancel_reason(under(Rejection::discard)) == CancelReason::discarded);
  const Future<int> pushy = under(Rejection::discard_oldest);
  CHECK(queued.is_cancelled());
  const Future<int> patient = under(Rejection::block);
  CHECK_FALSE(patient.is_done());
  if (GENERATE(false, true)) pool.shutdown();
  gate.open();
  CHECK(pushy.get() + patient.get() == 4);
}

TEST_CASE("If its pool is shut down or gone, a continuation's future says so", "[continuations]") {
  auto pool = std::make_unique<ThreadPool>(
      Options{.rejection = GENERATE(Rejection::abort, Rejection::block)});
  Promise<int> promise;
  const Future<int> next = promise.future().then(*pool, add_one);
  GENERATE(false, true) ? pool.reset() : pool->shutdown();
  promise.set_value(1);
  CHECK(cancel_reason(next) == CancelReason::shutdown);
}

TEST_CASE("A long chain runs, is cancelled and is destroyed in constant stack", "[continuations]") {
  ThreadPool pool({.core_size = 1, .queue = Queue::handoff(), .rejection = Rejection::caller_runs});
  const Gate gate;
  gate.occupy(pool);
  Promise<int> first;
  Future<int> last = first.future();
  for (int i = 0; i < long_chain; ++i) last = last.then(pool, add_one);
  SECTION("a value") {
    first.set_value(0);
    CHECK(last.get() == long_chain);
  }
  SECTION("a cancel") {
    first.future().cancel();
    CHECK(last.is_cancelled());
  }
  SECTION("nobody wants it") { last = {}; }
}

TEST_CASE("So is a future that stands for one that stands for another", "[continuations]") {
  ThreadPool pool(presets::single_thread());
  Promise<int> innermost;
  const Later descend = [&](int left) {
    return left == 0 ? innermost.future() : ready(left - 1).then(pool, descend);
  };
  const Future<int> outermost = descend(long_chain / 2);
  pool.wait_idle();
  CHECK(outermost.cancel());
  CHECK(outermost.is_cancelled());
}

TEST_CASE("when_all has every value in order, or the first error", "[continuations]") {
  std::vector<Promise<int>> promises(3);
  std::vector<Future<int>> futures;
  for (const Promise<int>& promise : promises) futures.push_back(promise.future());
  const Future<std::size_t> any = when_any(futures);
  const Future<std::vector<int>> all = when_all(std::move(futures));
  promises[2].set_value(30);
  CHECK(any.get() == 2);
  promises[0].set_value(10);
  CHECK_FALSE(all.is_done());
  SECTION("values") {
    promises[1].set_value(20);
    CHECK(all.get() == std::vector{10, 20, 30});
  }
  SECTION("an error") {
    promises[1].set_exception(error("second"));
    CHECK_THROWS_WITH(all.get(), "second");
  }
  SECTION("a cancel") {
    CHECK(all.cancel());
    CHECK(promises[1].set_value(20));
  }
  CHECK(when_all(std::vector<Future<void>>()).is_done());
  CHECK_THROWS_AS(when_any(std::vector<Future<int>>()), std::invalid_argument);
  CHECK_THROWS_AS(when_all(std::vector<Future<int>>(1)), std::logic_error);
}

// Not inline in the coroutine: g++ warns of a lambda's type in its frame.
std::function<int()> giving(int n) {
  return [n] { return n; };
}

Future<int> sum_down(ThreadPool& pool, int n) {
  if (n == 0) co_return 0;
  const int own = co_await pool.submit(giving(n));
  co_return own + co_await sum_down(pool, n - 1);
}

TEST_CASE("The only worker may wait for any composed future", "[continuations]") {
  ThreadPool pool({.core_size = 1,
                   .queue = GENERATE(Queue::unbounded(), Queue::handoff()),
                   .rejection = Rejection::block});
  const auto on_worker = [&](const std::function<int()>& body) { return pool.submit(body).get(); };
  const auto one = [&] { return pool.submit(std::function<int()>([] { return 1; })); };
  CHECK(on_worker([&] { return one().then(pool, add_one).then(pool, add_one).get(); }) == 3);
  CHECK(on_worker([&] { return when_all(std::vector{one(), one()}).get().back(); }) == 1);
  CHECK(on_worker([&] { return static_cast<int>(when_any(std::vector{one()}).get()); }) == 0);
  CHECK(on_worker([&] { return sum_down(pool, 20).get(); }) == 210);

  Promise<int> later;
  const Future<int> outer =
      pool.submit(std::function<int()>([&] { return later.future().then(pool, add_one).get(); }));
  CHECK_FALSE(outer.wait_for(1ms));
  later.set_value(1);
  CHECK(outer.get() == 2);
}

Future<int> plus_one(Future<int> input, std::shared_ptr<int> /*kept*/) {
  co_return co_await input + 1;
}

Future<void> ignore(Future<int> input) { co_await input; }

TEST_CASE("A coroutine's future is done once its frame has gone", "[continuations]") {
  const auto capture = std::make_shared<int>();
  Promise<int> first;
  Future<int> last = first.future();
  for (int i = 0; i < long_chain; ++i) last = plus_one(last, capture);
  const Future<void> ignored = ignore(last);
  CHECK_FALSE(last.cancel());
  SECTION("a value") {
    first.set_value(0);
    CHECK(last.get() == long_chain);
    CHECK_NOTHROW(ignored.get());
  }
  SECTION("an error") {
    first.set_exception(error("first"));
    CHECK_THROWS_WITH(ignored.get(), "first");
  }
  CHECK(capture.use_count() == 1);
}

struct Abandon : std::suspend_always {
  std::coroutine_handle<>& kept;
  void await_suspend(std::coroutine_handle<> coroutine) const { kept = coroutine; }
};

Future<void> suspended(std::coroutine_handle<>& handle) { co_await Abandon{{}, handle}; }

TEST_CASE("Destroying a suspended coroutine cancels its future", "[continuations]") {
  std::coroutine_handle<> handle;
  const Future<void> future = suspended(handle);
  handle.destroy();
  CHECK(cancel_reason(future) == CancelReason::dropped);
}

TEST_CASE("Continuations of one future are submitted in the order of attaching",
          "[continuations]") {
  Journal journal;
  ThreadPool pool(presets::single_thread());
  Promise<void> start;
  const Lines names{"a", "b", "c", "d"};
  for (const std::string& name : names) start.future().then(pool, journal.task(name));
  start.set_value();
  finish(pool);
  CHECK(journal.lines() == names);
}

TEST_CASE("A continuation that waits for its own future gets an error", "[continuations]") {
  ThreadPool pool(presets::fixed(2));
  Promise<int> start;
  const Future<int> own = start.future().then(pool, Step([&](int) { return own.get(); }));
  start.set_value(1);
  REQUIRE(own.wait_for(patience));
  CHECK_THROWS_WITH(own.get(), ContainsSubstring("its own future"));
}

TEST_CASE("Once it has returned a future, it has no captures and its worker may wait for it",
          "[continuations]") {
  ThreadPool pool(presets::single_thread());
  const auto capture = std::make_shared<int>();
  Promise<int> inner;
  const Future<int> outer =
      ready(1).then(pool, Later([&inner, capture](int) { return inner.future(); }));
  pool.wait_idle();
  CHECK(capture.use_count() == 1);
  const Future<int> waiter = pool.submit(std::function<int()>([&] { return outer.get(); }));
  CHECK_FALSE(waiter.wait_for(10ms));
  inner.set_value(2);
  CHECK(waiter.get() == 2);
}

TEST_CASE("A composed future that is done keeps nothing of its inputs", "[continuations]") {
  ThreadPool pool(presets::single_thread());
  const auto done = [](const Future<int>& future) {
    future.wait();
    return future;
  };
  const auto kept_by = [&](const std::function<Future<int>()>& make) {
    (void)done(make());  // so that the pool has all that it needs
    pool.wait_idle();
    const AllocationMeter meter;
    const Future<int> kept = done(make());
    pool.wait_idle();
    return meter.calls() - meter.frees();
  };
  const auto one = [&] { return pool.submit(std::function<int()>([] { return 1; })); };
  CHECK(kept_by([&] { return one().then(pool, add_one).then(pool, add_one); }) == 1);
  CHECK(kept_by([&] { return one().then(pool, Later([&](int) { return one(); })); }) == 1);

  const auto value = std::make_shared<int>();
  std::vector<Promise<std::shared_ptr<int>>> promises(2);
  const auto all = when_all(std::vector{promises[0].future(), promises[1].future()});
  promises[0].set_value(value);
  promises.clear();
  CHECK(all.is_cancelled());
  CHECK(value.use_count() == 1);
}

TEST_CASE("Without memory to submit a continuation, its future says so", "[continuations]") {
  const Rejection policy = GENERATE(Rejection::abort, Rejection::block);
  for (std::size_t successes = 0;; ++successes) {
    ThreadPool pool({.core_size = 1, .rejection = policy});
    pool.prestart_core_thread();
    Promise<int> start;
    const Future<int> next = start.future().then(pool, add_one);
    std::optional<FailingAllocation> shortage(std::in_place, successes, Shortage::once);
    start.set_value(1);
    const bool has_struck = shortage->has_struck();
    shortage.reset();
    REQUIRE(next.wait_for(patience));
    const std::string outcome = describe(detail::capture([&] { next.get(); }));
    CHECK((outcome == "no error" || (has_struck && outcome == std::bad_alloc().what())));
    if (!has_struck) break;
  }
}

TEST_CASE("An empty callable is refused by then and recover", "[continuations]") {
  ThreadPool pool(presets::single_thread());
  CHECK_THROWS_AS(ready(1).then(pool, Step()), std::invalid_argument);
  CHECK_THROWS_AS(ready(1).recover(pool, Rescue()), std::invalid_argument);
}

}  // namespace test::continuations
