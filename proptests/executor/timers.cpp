// SPDX-License-Identifier: MIT
// ScheduledPool, on a clock that the tests move.
#include <rapidcheck.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/controlled_sync.hpp"

namespace test::timers {

using Handle = Future<void, ControlledSync>;

/// Moves the clock, and returns when everything that is then due has run.
void pass(ControlledTimers& pool, Duration span) {
  ControlledSync::advance(span);
  if (!pool.wait_idle()) throw std::runtime_error("wait_idle gave up");
}

Action counts(std::atomic<int>& runs) {
  return [&runs] { ++runs; };
}

TEST_CASE("Timers run when due, earliest first, unless they are cancelled", "[timers]") {
  REQUIRE(rc::check("order", [] {
    using Seconds = std::chrono::seconds;
    const auto delays = *rc::gen::container<std::vector<int>>(rc::gen::inRange(1, 6));
    Journal journal;
    ControlledTimers pool(presets::single_thread());
    std::vector<Handle> handles;
    for (const int delay : delays) {
      handles.push_back(
          pool.schedule(Seconds(delay), journal.task(std::to_string(handles.size()))));
    }
    Lines expected;
    for (int second = 1; second < 6; ++second) {
      for (std::size_t i = 0; i < delays.size(); ++i) {
        if (*rc::gen::resize(100, rc::gen::inRange(0, 10)) == 0) handles[i].cancel();
        if (delays[i] == second && !handles[i].is_cancelled()) {
          expected.push_back(std::to_string(i));
        }
      }
      pass(pool, 1s);
      RC_ASSERT(journal.lines() == expected);
    }
    finish(pool);
  }));
}

TEST_CASE("A timer is not a nanosecond early, and an earlier one wakes the sleeper", "[timers]") {
  ControlledTimers pool(presets::fixed(GENERATE(1U, 3U)));
  const Handle endless = pool.schedule(std::chrono::hours::max(), Action(nothing));
  pool.prestart_all_core_threads();
  (void)at_rest(pool);
  const auto answer = pool.schedule_at(ControlledSync::now() + 2s, [] { return 42; });
  pass(pool, 2s - 1ns);
  pool.schedule(-1h, Action(nothing)).get();  // has a worker look at the queue
  CHECK_FALSE(answer.is_done());
  pass(pool, 1ns);
  CHECK(answer.is_done());
  CHECK(answer.get() == 42);
  CHECK_FALSE(endless.is_done());
}

TEST_CASE("delay() is the time until a timer's next run, and otherwise zero", "[timers]") {
  ControlledTimers pool(presets::single_thread());
  const Handle once = pool.schedule(10s, Action(nothing));
  const Handle periodic = pool.schedule_at_fixed_rate(1s, 5s, Action(nothing));
  const Handle endless = pool.schedule(Duration::max(), Action(nothing));
  CHECK(once.delay() == 10s);
  pass(pool, 2s);
  CHECK(once.delay() == 8s);
  CHECK(periodic.delay() == 4s);
  CHECK(endless.delay() > std::chrono::years(200));
  periodic.cancel();
  CHECK(periodic.delay() == 0s);

  ControlledPool plain(presets::single_thread());
  const Gate gate;
  gate.occupy(pool);
  gate.occupy(plain);
  ControlledSync::advance(1min);
  CHECK(once.delay() == 0s);
  CHECK(plain.submit(Action(nothing)).delay() == 0s);
}

TEST_CASE("On the real clock a timer waits at least its delay", "[timers]") {
  ScheduledPool pool(presets::single_thread());
  const TimePoint start = StdSync::now();
  CHECK(pool.schedule(5ms, StdSync::now).get() >= start + 5ms);
}

TEST_CASE("Timers that fall due together use every worker", "[timers]") {
  ControlledTimers pool(presets::fixed(3));
  const Gate gate;
  for (int i = 0; i < 4; ++i) pool.schedule(1s, gate.task());
  (void)at_rest(pool);
  ControlledSync::advance(1s);
  CHECK(at_rest(pool, 3).queued == 1);
}

TEST_CASE("After a pause a fixed rate catches up or skips, and keeps its grid", "[timers]") {
  const Missed missed = GENERATE(Missed::catch_up, Missed::skip);
  std::atomic<int> runs{0};
  ControlledTimers pool(presets::fixed(2));
  pool.schedule_at_fixed_rate(5s, 10s, counts(runs), {.missed = missed});
  pass(pool, 5s);
  CHECK(runs == 1);
  pass(pool, 43s);
  const int after_pause = missed == Missed::catch_up ? 5 : 2;
  CHECK(runs == after_pause);
  pass(pool, 7s - 1ns);
  CHECK(runs == after_pause);
  pass(pool, 1ns);
  CHECK(runs == after_pause + 1);
}

TEST_CASE("A fixed delay counts from the end of a run", "[timers]") {
  ControlledTimers pool(presets::fixed(2));
  Gate gate;
  pool.schedule_with_fixed_delay(0s, 10s, gate.task());
  gate.await_arrivals(1);
  ControlledSync::advance(25s);
  gate.open();
  pool.wait_idle();
  pass(pool, 10s - 1ns);
  CHECK(gate.arrivals() == 1);
  pass(pool, 1ns);
  CHECK(gate.arrivals() == 2);
}

TEST_CASE("Runs of one task never overlap", "[timers]") {
  ControlledTimers pool(presets::fixed(3));
  Gate gate;
  pool.prestart_all_core_threads();
  pool.schedule_at_fixed_rate(0s, 1s, gate.task());
  gate.await_arrivals(1);
  ControlledSync::advance(5s);
  pool.submit(Action(nothing)).get();  // queued behind any run that is overdue
  CHECK(at_rest(pool, 1).queued == 0);
  CHECK(gate.arrivals() == 1);
  gate.open();
  pool.wait_idle();
  CHECK(gate.arrivals() == 6);
}

TEST_CASE("A period or a gap must be positive", "[timers]") {
  ControlledTimers pool(presets::single_thread());
  CHECK_THROWS_WITH(pool.schedule_at_fixed_rate(0s, 0s, Action(nothing)),
                    "ctlpool: period is 0 ns, but it must be positive");
  CHECK_THROWS_WITH(pool.schedule_with_fixed_delay(0s, -1ns, Action(nothing)),
                    "ctlpool: gap is -1 ns, but it must be positive");
  CHECK(pool.stats().submitted == 0);
}

TEST_CASE("Cancel takes a timer out of the queue, and lets a shutdown end", "[timers]") {
  const auto capture = std::make_shared<int>();
  ControlledTimers pool(presets::fixed(3));
  pool.prestart_all_core_threads();
  const Handle first = pool.schedule(1h, Action([capture] {}));
  const Handle last = pool.schedule(2h, Action(nothing));
  CHECK(first.cancel());
  CHECK(capture.use_count() == 1);
  CHECK(pool.stats().queued == 1);
  pool.shutdown();
  CHECK(at_rest(pool).state == RunState::shutdown);
  CHECK(last.cancel());
  CHECK(eventually([&] { return pool.state() == RunState::terminated; }));
  CHECK(finish(pool).cancelled == 2);
}

TEST_CASE("A periodic task that is cancelled in a run ends with that run", "[timers]") {
  ControlledTimers pool(presets::single_thread());
  Gate gate;
  const Handle handle =
      pool.schedule_at_fixed_rate(0s, 1s, [hold = gate.task()](const std::stop_token& token) {
        hold();
        await_stop(token);
      });
  gate.await_arrivals(1);
  CHECK(handle.cancel());
  CHECK_FALSE(handle.is_done());
  gate.open();
  pass(pool, 10s);
  CHECK(cancel_reason(handle) == CancelReason::cancelled);
  CHECK(finish(pool).completed == 1);
}

TEST_CASE("By default shutdown keeps one-shots and cancels periodic tasks", "[timers]") {
  ControlledTimers pool(presets::fixed(2));
  const Handle once = pool.schedule(1s, Action(nothing));
  const Handle periodic = pool.schedule_at_fixed_rate(1s, 1s, Action(nothing));
  pool.shutdown();
  CHECK(cancel_reason(periodic) == CancelReason::shutdown);
  CHECK(refusal_of([&] { pool.schedule(0s, Action(nothing)); }) == Refusal::shutdown);
  CHECK_FALSE(pool.await_termination(0s));
  ControlledSync::advance(1s);
  CHECK(finish(pool).completed == 1);
  CHECK_NOTHROW(once.get());
}

TEST_CASE("AfterShutdown can reverse both choices", "[timers]") {
  std::atomic<int> runs{0};
  ControlledTimers pool(presets::fixed(2), {.keep_one_shots = false, .keep_periodic = true});
  const Handle once = pool.schedule(1s, Action(nothing));
  const Handle periodic = pool.schedule_at_fixed_rate(1s, 1s, counts(runs));
  pool.shutdown();
  CHECK(cancel_reason(once) == CancelReason::shutdown);
  pass(pool, 3s);
  CHECK(runs == 3);
  SECTION("until cancel") { periodic.cancel(); }
  SECTION("until shutdown_now") { CHECK(pool.shutdown_now().size() == 1); }
  finish(pool);
  CHECK(periodic.is_cancelled());
}

TEST_CASE("A periodic task that is running at shutdown is not queued again", "[timers]") {
  ControlledTimers pool(presets::single_thread());
  Gate gate;
  const Handle periodic = pool.schedule_with_fixed_delay(0s, 1s, gate.task());
  gate.await_arrivals(1);
  SECTION("shutdown") { pool.shutdown(); }
  SECTION("shutdown_now") { CHECK(pool.shutdown_now().empty()); }
  gate.open();
  finish(pool);
  CHECK(cancel_reason(periodic) == CancelReason::shutdown);
}

TEST_CASE("shutdown_now hands back timers earliest first; a periodic one runs once", "[timers]") {
  Journal journal;
  ControlledTimers pool(presets::single_thread());
  const Handle late = pool.schedule(2s, journal.task("late"));
  const Handle periodic = pool.schedule_at_fixed_rate(1s, 1s, journal.task("periodic"));
  for (Task& task : pool.shutdown_now()) task();
  CHECK(journal.lines() == Lines{"periodic", "late"});
  CHECK_NOTHROW(late.get());
  CHECK(cancel_reason(periodic) == CancelReason::shutdown);
}

TEST_CASE("The destructor runs what is due and cancels the rest", "[timers]") {
  std::vector<Handle> handles;
  {
    ControlledTimers pool(presets::single_thread(), {.keep_periodic = true});
    const Gate gate;
    gate.occupy(pool);
    handles = {pool.schedule(1s, Action(nothing)), pool.schedule(2s, Action(nothing)),
               pool.schedule_at_fixed_rate(2s, 1s, Action(nothing))};
    ControlledSync::advance(1s);
  }
  CHECK_NOTHROW(handles[0].get());
  CHECK(cancel_reason(handles[1]) == CancelReason::shutdown);
  CHECK(cancel_reason(handles[2]) == CancelReason::shutdown);
  CHECK_FALSE(handles[1].cancel());
}

TEST_CASE("One worker outlasts keep-alive while a timer is pending", "[timers]") {
  ControlledTimers pool(
      {.core_size = GENERATE(0U, 3U), .keep_alive = 1s, .allow_core_timeout = true});
  pool.prestart_all_core_threads();
  const Handle far = pool.schedule(1h, Action(nothing));
  (void)at_rest(pool);
  pass(pool, 30min);
  CHECK(reaches_size(pool, 1));
  SECTION("it runs") { pass(pool, 30min); }
  SECTION("it is cancelled") { far.cancel(); }
  CHECK(far.is_done());
  CHECK(eventually([&] {
    ControlledSync::advance(1s);
    return pool.stats().pool_size == 0;
  }));
}

TEST_CASE("The only worker can wait for a timer of its own pool, which is not early", "[timers]") {
  Journal journal;
  ControlledTimers pool(presets::single_thread());
  const Handle outer = pool.submit(Action([&] { pool.schedule(1s, journal.task("inner")).get(); }));
  CHECK(eventually([&] { return pool.stats().submitted == 2; }));
  CHECK(has_waiters(1));
  CHECK(journal.lines().empty());
  ControlledSync::advance(1s);
  outer.get();
  CHECK(finish(pool).completed == 2);
}

TEST_CASE("An error from execute goes to on_error, and one from schedule to its future",
          "[timers]") {
  Journal errors;
  ControlledTimers pool({.core_size = 1, .on_error = errors.error_handler()});
  pool.execute(Action([] { throw 1; }));
  const Handle handle = pool.schedule(0s, Action([] { throw 2; }));
  CHECK(finish(pool).failed == 2);
  CHECK(errors.lines() == Lines{"int 1"});
  CHECK(thrown<int>([&] { handle.get(); }) == 2);
}

TEST_CASE("One timer starts one worker", "[timers]") {
  ControlledTimers pool(presets::fixed(8));
  const auto future = pool.schedule(1s, Action(nothing));
  ControlledSync::advance(1s);
  future.get();
  CHECK(finish(pool).largest_pool_size == 1);
}

TEST_CASE("Below the core size, each due timer gets a worker", "[timers]") {
  ControlledTimers pool({.core_size = 3, .keep_alive = 1s, .allow_core_timeout = true});
  const Gate gate;
  for (int i = 0; i < 4; ++i) pool.schedule(1min, gate.task());
  CHECK(at_rest(pool).pool_size == 3);
  ControlledSync::advance(2s);
  REQUIRE(reaches_size(pool, 1));
  ControlledSync::advance(1min);
  gate.await_arrivals(3);
  CHECK(at_rest(pool, 3).queued == 1);
}

TEST_CASE("The destructor asks a running periodic task to stop, and no other", "[timers]") {
  std::atomic<bool> is_asked{false};
  Future<bool> one_shot;
  Gate started;
  started.open();
  {
    ScheduledPool pool(presets::fixed(2));
    pool.schedule_with_fixed_delay(0s, 1h, [&](const std::stop_token& token) {
      started.task()();
      await_stop(token);
      is_asked = true;
    });
    one_shot = pool.submit([&](const std::stop_token& token) {
      started.task()();
      return eventually([&] { return is_asked.load(); }) && token.stop_requested();
    });
    started.await_arrivals(2);
  }
  CHECK(is_asked);
  CHECK_FALSE(one_shot.get());
}

TEST_CASE("A fixed-rate task that overruns takes turns with the other timers", "[timers]") {
  std::atomic<int> runs{0};
  ControlledTimers pool(presets::single_thread());
  const auto other = pool.schedule(300ms, [&] { return runs.load(); });
  const Handle series = pool.schedule_at_fixed_rate(0s, 1ms, Action([&] {
                                                      ++runs;
                                                      ControlledSync::advance(50ms);
                                                    }));
  CHECK(other.get() <= 7);
  series.cancel();
}

TEST_CASE("Timers keep their order when one with much earlier neighbours is cancelled",
          "[timers]") {
  std::vector<int> order;
  std::vector<Handle> timers;
  ControlledTimers pool(presets::single_thread());
  // Each stays where it is put in the heap of eight children. The first branch is the latest.
  for (int place = 0; place <= 138; ++place) {
    int branch = place;
    while (branch > 8) branch = (branch - 1) / 8;
    const int due = 1 + place + (branch == 1 || place == 138 ? 1000 : 0);
    timers.push_back(pool.schedule(due * 1ms, Action([&order, due] { order.push_back(due); })));
  }
  timers[16].cancel();
  pass(pool, 2s);
  CHECK((order.size() == 138 && std::is_sorted(order.begin(), order.end())));
}

TEST_CASE("A periodic task that returns a future keeps its captures", "[timers]") {
  std::atomic<int> runs{0};
  ControlledTimers pool(presets::single_thread());
  pool.schedule_at_fixed_rate(1s, 1s, [count = std::make_shared<Action>(counts(runs))]() mutable {
    if (count) (*count)();
    return Handle();
  });
  pass(pool, 3s);
  CHECK(runs == 3);
}

}  // namespace test::timers
