// SPDX-License-Identifier: MIT
// Sentences of the manual that belong to no one area, in the order of its pages.
#include <algorithm>
#include <atomic>
#include <ctlpool/compose.hpp>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "support/any_pool.hpp"
#include "support/controlled_sync.hpp"

namespace test::statements {

using Stoppable = std::function<void(std::stop_token)>;

// api.md

TEST_CASE("Every call that takes a Priority passes it on", "[statements]") {
  Journal journal;
  ThreadPool pool({.core_size = 1, .queue = Queue::priority()});
  Gate gate;
  gate.occupy(pool);
  const auto later = std::chrono::steady_clock::now() + 1h;
  pool.execute(journal.task("0"));
  pool.execute(Priority{1}, journal.task("1"));
  CHECK(pool.try_execute(Priority{2}, journal.task("2")));
  CHECK(pool.try_execute_for(1h, journal.task("3"), Priority{3}));
  CHECK(pool.try_execute_until(later, journal.task("4"), Priority{4}));
  pool.submit(Priority{5}, journal.task("5"));
  pool.submit_for(1h, journal.task("6"), Priority{6});
  pool.submit_until(later, journal.task("7"), Priority{7});
  gate.open();
  finish(pool);
  CHECK(journal.lines() == Lines{"7", "6", "5", "4", "3", "2", "1", "0"});
}

TEST_CASE("Every way in refuses an empty callable, and accepts nothing", "[statements]") {
  ThreadPool pool({.core_size = 1});
  ScheduledPool timers({.core_size = 1});
  for (const Action& call : std::vector<Action>{
           [&] { pool.execute(Action()); }, [&] { (void)pool.try_execute(Action()); },
           [&] { (void)pool.try_execute_for(1s, Action()); }, [&] { pool.submit(Action()); },
           [&] { pool.submit_for(1s, Action()); },
           [&] {
             pool.invoke_all(std::vector<Action>{nothing, {}});
           },
           [&] { timers.execute(Action()); }, [&] { timers.schedule(1s, Action()); },
           [&] { timers.schedule_at_fixed_rate(1s, 1s, Action()); }}) {
    CHECK_THROWS_AS(call(), std::invalid_argument);
  }
  CHECK(finish(pool).submitted + finish(timers).submitted == 0);
}

// tasks.md

TEST_CASE("A batch cancels its queued tasks before it stops the running one", "[statements]") {
  ControlledPool pool({.core_size = 1});
  Gate gate;
  gate.open();
  std::atomic<std::uint64_t> cancelled_at_stop{0};
  const Stoppable first = [&](const std::stop_token& stop) {
    std::atomic<bool> has_counted{false};
    const std::stop_callback on_stop(stop, [&] {
      cancelled_at_stop = pool.stats().cancelled;
      has_counted = true;
    });
    gate.task()();
    (void)eventually([&] { return has_counted.load() && stop.stop_requested(); });
  };
  const std::vector<Stoppable> tasks{first, await_stop, await_stop};
  const bool wants_any = GENERATE(false, true);
  Caller caller([&] {
    wants_any ? void(thrown<TimeoutError>([&] { pool.invoke_any(tasks, 1s); }))
              : void(pool.invoke_all(tasks, 1s));
  });
  gate.await_arrivals(1);
  CHECK(eventually([&] { return pool.stats().queued == 2; }));
  ControlledSync::advance(1s);
  caller.join();
  CHECK((cancelled_at_stop == 2 && finish(pool).completed == 1));
}

TEST_CASE("Timers that are overdue run in the order of their times", "[statements]") {
  Journal journal;
  ControlledTimers pool({.core_size = 1});
  Gate gate;
  gate.occupy(pool);
  pool.execute(journal.task("now"));
  for (const int ago : {1, 3, 2}) {
    pool.schedule_at(ControlledSync::now() - ago * 1s, journal.task(std::to_string(ago)));
  }
  gate.open();
  finish(pool);
  CHECK(journal.lines() == Lines{"3", "2", "1", "now"});
}

TEST_CASE("Timers have one worker at core size 0, and ignore the queue and the growth",
          "[statements]") {
  ScheduledPool pool(
      {.core_size = 0, .max_size = 4, .queue = Queue::bounded(1), .growth = Growth::threads_first});
  Gate gate;
  gate.occupy(pool);
  for (int timer = 0; timer < 3; ++timer) pool.execute(Action(nothing));
  const Stats stats = pool.stats();
  CHECK((stats.pool_size == 1 && stats.queued == 3 && stats.remaining_capacity == SIZE_MAX));
}

TEST_CASE("A series is done only at its end, and each of its runs is counted", "[statements]") {
  ControlledTimers pool({.core_size = 1});
  const auto series = pool.schedule_with_fixed_delay(1s, 1s, Action(nothing));
  for (int run = 0; run < 3; ++run) {
    ControlledSync::advance(1s);
    CHECK(pool.wait_idle());
  }
  CHECK((!series.is_done() && pool.stats().completed == 3 && pool.stats().submitted == 4));
}

// sizing.md

TEST_CASE("caller_runs uses no hooks, and lets the task's exception out of execute",
          "[statements]") {
  std::atomic<int> hooks{0};
  ThreadPool pool({.core_size = 1,
                   .queue = Queue::handoff(),
                   .rejection = Rejection::caller_runs,
                   .before_execute = [&] { ++hooks; }});
  Gate gate;
  gate.occupy(pool);
  const Action fails = [] { throw 1; };
  CHECK(thrown<int>([&] { pool.execute(fails); }) == 1);
  CHECK(thrown<int>([future = pool.submit(fails)] { future.get(); }) == 1);
  CHECK((hooks == 1 && pool.stats().rejected == 2 && pool.stats().failed == 0));
}

TEST_CASE("After a shutdown each policy throws or discards, and runs nothing", "[statements]") {
  const Rejection policy = GENERATE(Rejection::abort, Rejection::block, Rejection::caller_runs,
                                    Rejection::discard, Rejection::discard_oldest);
  ThreadPool pool({.core_size = 1, .rejection = policy});
  pool.shutdown();
  if (policy == Rejection::abort || policy == Rejection::block) {
    const auto error = thrown<RejectedError>([&] { pool.submit(Action(nothing)); });
    CHECK((error.reason() == Refusal::shutdown && error.stats() == pool.stats()));
  } else {
    CHECK(cancel_reason(pool.submit(Action(nothing))) == CancelReason::shutdown);
  }
  CHECK(pool.stats().rejected == 1);
}

TEST_CASE("set_rejection leaves a waiting call waiting, and that is no rejection", "[statements]") {
  ControlledPool pool({.core_size = 1, .queue = Queue::handoff(), .rejection = Rejection::block});
  Gate gate;
  gate.occupy(pool);
  Caller caller([&] { pool.execute(Action(nothing)); });
  CHECK(has_waiters(1));
  pool.set_rejection(Rejection::abort);
  CHECK(refusal_of([&] { pool.execute(Action(nothing)); }) == Refusal::saturated);
  gate.open();
  caller.join();
  const Stats stats = finish(pool);
  CHECK((stats.completed == 2 && stats.rejected == 1));
}

// monitoring.md

TEST_CASE("A factory may fail with an empty thread, and its body waits for it", "[statements]") {
  std::atomic<int> calls{0};
  std::atomic<bool> has_returned{false};
  ThreadPool pool({.core_size = 1, .thread_factory = [&](const Action& body) {
                     if (calls++ == 0) return std::thread();
                     std::atomic<bool> is_running{false};
                     std::thread thread([&is_running, body] {
                       is_running = true;
                       body();
                     });
                     (void)eventually([&] { return is_running.load(); });
                     has_returned = true;
                     return thread;
                   }});
  CHECK((pool.stats().pool_size == 0 && calls == 0));
  CHECK(pool.try_execute(Action(nothing)).reason() == Refusal::no_thread);
  CHECK(pool.submit(std::function<int()>([&] { return has_returned ? 1 : 0; })).get() == 1);
  CHECK(pool.stats().failed_starts == 1);
}

TEST_CASE("on_terminated runs in TIDYING, and on_thread_exit without a permit", "[statements]") {
  Journal journal;
  ThreadPool pool({.core_size = 1,
                   .on_terminated = [&] { journal.add(to_string(pool.state())); },
                   .on_thread_exit =
                       [&] { journal.add("permits: " + std::to_string(pool.stats().pool_size)); }});
  Gate gate;
  gate.occupy(pool);
  pool.shutdown();
  gate.open();
  finish(pool);
  Lines lines = journal.lines();
  std::ranges::sort(lines);
  CHECK(lines == Lines{"permits: 0", to_string(RunState::tidying)});
}

TEST_CASE("A future is not done while after_execute runs, and is counted once it is",
          "[statements]") {
  Gate hook;
  ThreadPool pool({.core_size = 1,
                   .after_execute = [wait = hook.task()](const std::exception_ptr&) { wait(); }});
  const Future<void> future = pool.submit(Action([] { throw 1; }));
  hook.await_arrivals(1);
  CHECK(!future.is_done());
  hook.open();
  future.wait();
  const Stats stats = pool.stats();
  CHECK((stats.completed == 1 && stats.failed == 1 && stats.active == 0));
}

// compose.md

TEST_CASE("Cancelling never goes up, and a race leaves its losers alone", "[statements]") {
  ThreadPool pool({.core_size = 1});
  Promise<int> first;
  Promise<int> second;
  const std::vector inputs{first.future(), second.future()};
  CHECK((when_all(inputs).cancel() && when_any(inputs).cancel()));
  CHECK(inputs[0].then(pool, std::function<int(int)>(std::negate())).cancel());
  const Future<std::size_t> any = when_any(inputs);
  CHECK((inputs[1].cancel() && any.get() == 1));
  CHECK((first.set_value(1) && !second.set_value(2)));
  CHECK_THROWS_AS(when_any(std::vector<Future<int>>()), std::invalid_argument);
}

Future<int> records_its_start(bool& has_started, Future<int> input) {
  has_started = true;
  co_return co_await input;
}

TEST_CASE("A coroutine starts at once, and cancel does not stop it", "[statements]") {
  Promise<int> promise;
  bool has_started = false;
  const Future<int> coroutine = records_its_start(has_started, promise.future());
  CHECK((has_started && !coroutine.cancel()));
  promise.set_value(3);
  CHECK(coroutine.get() == 3);
}

TEST_CASE("Cancelling a group spares the groups made inside it, until its next wait",
          "[statements]") {
  ThreadPool pool({.core_size = 1});
  Gate gate;
  int runs = 0;
  const Action count = [&] { ++runs; };
  TaskGroup outer(pool);
  outer.run(Action([&] {
    TaskGroup inner(pool);
    gate.task()();
    inner.run(count);
    inner.wait();
  }));
  gate.await_arrivals(1);
  outer.cancel();
  outer.run(count);
  gate.open();
  outer.wait();
  CHECK(runs == 1);
}

}  // namespace test::statements
