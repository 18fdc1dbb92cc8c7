// SPDX-License-Identifier: MIT
// Who is told of a future's end, in what order, and what they keep alive until then.
#include <algorithm>
#include <coroutine>
#include <cstddef>
#include <ctlpool/compose.hpp>
#include <functional>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace test::followers {

using Body = std::function<int()>;
using Step = std::function<int(int)>;

Future<void> after(Future<int> input, Action action) {
  co_await input;
  action();
}

TEST_CASE("A coroutine holds up no other follower of the future that it awaits", "[followers]") {
  ThreadPool source(presets::fixed(2));
  ThreadPool idle(presets::single_thread());
  Gate start;
  Gate lingering;
  const Future<int> input = source.submit(Body([hold = start.task()] {
    hold();
    return 1;
  }));
  const Future<void> slow = after(input, lingering.task());
  const Future<void> quick = after(input, nothing);
  const Future<int> next = input.then(idle, Step(std::negate()));
  const Future<std::size_t> race = when_any(std::vector{input});
  start.open();
  CHECK(quick.wait_for(patience));
  CHECK(next.wait_for(patience));
  CHECK(race.wait_for(patience));
  CHECK_FALSE(slow.is_done());
}

TEST_CASE("Outside a pool, a coroutine may wait for one that comes after it", "[followers]") {
  ThreadPool pool(presets::single_thread());
  Promise<int> start;
  Future<void> second;
  const Action waits = [&] { second.get(); };
  const bool is_direct = GENERATE(false, true);
  const Future<void> first = after(
      start.future(), is_direct ? waits : [&] { pool.submit(waits).get(); });
  second = after(start.future(), nothing);
  start.set_value(1);
  CHECK_NOTHROW(first.get());
}

TEST_CASE("A coroutine that was left to a pool goes on, though that stops", "[followers]") {
  ThreadPool pool(presets::single_thread());
  Gate start;
  const Future<int> input = pool.submit(Body([hold = start.task()] {
    hold();
    return 1;
  }));
  start.await_arrivals(1);
  const Action stops = [&] { pool.shutdown_now(); };
  const std::vector both{after(input, stops), after(input, nothing)};
  if (GENERATE(false, true)) stops();
  start.open();
  CHECK_NOTHROW(when_all(both).get());
}

/// How many more allocations are alive after `round` has been called often.
std::size_t kept_by(const Action& round) {
  round();
  const AllocationMeter meter;
  for (int i = 0; i < 1000; ++i) round();
  return meter.calls() - meter.frees();
}

/// A coroutine that is destroyed with the object that it returns, as most task types are.
struct Owned {
  struct promise_type {
    Owned get_return_object() { return {{this, &destroy}}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };

  static void destroy(promise_type* promise) {
    std::coroutine_handle<promise_type>::from_promise(*promise).destroy();
  }

  std::shared_ptr<promise_type> frame;
};

Owned notes_reply(Future<int> reply, int& seen) { seen = co_await reply; }

Owned notes_hop(ThreadPool& pool, int& seen) {
  co_await resume_on(pool);
  seen = 1;
}

TEST_CASE("A follower that is no longer wanted leaves nothing on a long-lived future",
          "[followers]") {
  ThreadPool pool(presets::single_thread());
  const Promise<int> distant;
  int seen = 0;
  CHECK(kept_by([&] {
          Promise<int> reply;
          const Future<std::size_t> race = when_any(std::vector{distant.future(), reply.future()});
          reply.set_value(1);
        }) == 0);
  CHECK(kept_by([&] { distant.future().then(pool, Step(std::negate())).cancel(); }) == 0);
  CHECK(kept_by([&] { when_all(std::vector{distant.future()}).cancel(); }) == 0);
  CHECK(kept_by([&] { distant.future().wait_for(1ns); }) == 0);
  CHECK(kept_by([&] { (void)notes_reply(distant.future(), seen); }) == 0);
}

Future<void> rounds(ThreadPool& pool, int left, const Action& at_last) {
  if (left == 0) return pool.submit(at_last);
  return pool.submit(Action(nothing)).then(pool, [&pool, left, &at_last] {
    return rounds(pool, left - 1, at_last);
  });
}

TEST_CASE("A loop of continuations runs in constant memory", "[followers]") {
  ThreadPool pool(presets::single_thread());
  const AllocationMeter meter;
  std::size_t alive = 0;
  const Action counts = [&] { alive = meter.calls() - meter.frees(); };
  const Action loop = [&] { rounds(pool, 5000, counts).get(); };
  GENERATE(false, true) ? pool.submit(loop).get() : loop();
  CHECK(alive < 200);
}

TEST_CASE("cancel ends a circle of futures that stand for one another", "[followers]") {
  ThreadPool pool(presets::single_thread());
  std::vector<Future<int>> circle(GENERATE(1U, 2U, 7U));
  Promise<void> start;
  for (std::size_t at = 0; at < circle.size(); ++at) {
    circle[at] = start.future().then(pool, [&, at] { return circle[(at + 1) % circle.size()]; });
  }
  start.set_value();
  pool.wait_idle();
  CHECK(circle.front().cancel());
  CHECK(std::all_of(circle.begin(), circle.end(), std::mem_fn(&Future<int>::is_cancelled)));
}

TEST_CASE("A coroutine that is destroyed while it waits is not resumed", "[followers]") {
  int seen = 0;
  Promise<int> reply;
  (void)notes_reply(reply.future(), seen);
  reply.set_value(1);

  ThreadPool pool({.core_size = 1, .queue = Queue::bounded(1)});
  Gate gate;
  gate.occupy(pool);
  (void)notes_hop(pool, seen);
  CHECK(pool.try_execute(nothing));
  gate.open();
  finish(pool);
  CHECK(seen == 0);
}

TEST_CASE("A body that is a coroutine keeps its captures and its argument until it is done",
          "[followers]") {
  ThreadPool pool(presets::single_thread());
  Promise<void> reply;
  const std::string text(100, 'x');  // on the heap, where AddressSanitizer watches it
  const auto capture = std::make_shared<std::string>(text);
  Journal journal;
  TaskGroup group(pool);
  {
    const auto plain = [&journal, capture, later = reply.future()]() -> Future<void> {
      co_await later;
      journal.add(*capture);
    };
    const auto with_argument = [plain](const std::string& argument) -> Future<void> {
      co_await plain();
      if (argument != std::string(100, 'x')) throw std::runtime_error("the argument is gone");
    };
    pool.execute(plain);
    (void)pool.submit(plain);
    group.run(plain);
    pool.submit(Action(nothing)).then(pool, plain);
    group.run([&, with_argument] {
      return pool.submit([&] { return std::string(text); }).then(pool, with_argument);
    });
  }
  pool.wait_idle();
  CHECK(capture.use_count() == 6);
  reply.set_value();
  CHECK_NOTHROW(group.wait());
  CHECK(journal.lines() == Lines(5, text));
  CHECK(eventually([&] { return capture.use_count() == 1; }));
}

TEST_CASE("The destructor runs the continuations of the tasks that it waits for", "[followers]") {
  Future<int> last;
  std::jthread opener;
  Gate gate;
  {
    ThreadPool pool(presets::single_thread());
    last = pool.submit(Body([hold = gate.task()] {
      hold();
      return 1;
    }));
    for (int i = 0; i < 3; ++i) last = last.then(pool, Step(std::negate()));
    opener = std::jthread([&gate, shared = detail::ExecutorAccess::keep(pool)] {
      (void)eventually([&] { return !shared->lifecycle().load().is_running(); });
      gate.open();
    });
  }
  opener.join();
  CHECK(last.get() == -1);
}

TEST_CASE("Continuations that find no room keep their turn among the queued tasks", "[followers]") {
  Journal journal;
  ThreadPool pool({.core_size = 1,
                   .queue = GENERATE(Queue::bounded(2), Queue::priority(2)),
                   .rejection = Rejection::block});
  Gate first;
  Gate second;
  first.occupy(pool);
  pool.execute(second.task());
  pool.execute(journal.task("before"));
  Promise<void> start;
  start.future().then(pool, journal.task("continuation"));
  start.set_value();
  CHECK(pool.stats().queued == 3);
  first.open();
  second.await_arrivals(1);
  CHECK(pool.stats().remaining_capacity == 1);
  pool.execute(journal.task("after"));
  second.open();
  CHECK(finish(pool).largest_pool_size == 1);
  CHECK(journal.lines() == Lines{"before", "continuation", "after"});
}

}  // namespace test::followers
