// SPDX-License-Identifier: MIT
#include <atomic>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>

#include "actors.hpp"
#include "scenario.hpp"

namespace conformance {
namespace {

constexpr std::chrono::microseconds brief(100);

void shutdown_against_watcher(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Ledger ledger;
  ledger.submit(*pool, load(4));
  std::atomic<bool> joined = false;
  std::thread watcher([&] {
    for (int before = pool->state(); !joined; std::this_thread::yield()) {
      const int now = pool->state();
      expect(now >= before, "the state went back");
      before = now;
    }
  });
  race({[&] { pool->shutdown(); }, [&] { pool->shutdown_now(); }});
  pool->join();
  joined = true;
  watcher.join();
  const int last = pool->state();
  pool->shutdown();
  expect(pool->state() == last, "shutdown changed the state of a terminated pool");
}

// A permit that a failed start keeps leaves the pool one worker short for ever.
void growth_after_failed_starts(const Adapter& adapter) {
  std::atomic<bool> failing = true;
  const auto pool = adapter.make_pool({.before_thread_start = [&] {
    if (failing) throw std::runtime_error("no thread");
  }});
  race({[&] { pool->execute([] {}); }, [&] { pool->execute([] {}); }});
  failing = false;
  Blockade both_workers(*pool, 2);
  both_workers.release();
  finish(*pool);
}

void submitters_at_the_bound(const Adapter& adapter) {
  const auto pool = adapter.make_pool({.core = 2, .max = 2});
  std::atomic<int> running = 0;
  const auto submit = [&] {
    execute_or_fail(*pool, [&] {
      expect(++running <= 2, "a pool of 2 ran 3 tasks at once");
      std::this_thread::sleep_for(brief);
      --running;
    });
  };
  race({submit, submit, submit, submit});
  finish(*pool);
}

void execute_against_shutdown(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Ledger ledger;
  const auto submit = [&] { ledger.submit(*pool, load(20)); };
  race({submit, submit, [&] { pool->shutdown(); }});
  pool->join();
  ledger.submit(*pool, 1);
  ledger.expect_one_fate_each();
}

void execute_against_shutdown_now(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Ledger ledger;
  std::size_t handed_back = 0;
  const auto submit = [&] { ledger.submit(*pool, load(20)); };
  race({submit, submit, [&] { handed_back = pool->shutdown_now(); }});
  pool->join();
  ledger.expect_one_fate_each(handed_back);
}

void execute_against_execute(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Ledger ledger;
  const auto submit = [&] { ledger.submit(*pool, load(40)); };
  race({submit, submit, submit});
  finish(*pool);
  ledger.expect_one_fate_each();
}

void execute_against_resize(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Ledger ledger;
  race({[&] { ledger.submit(*pool, load(100)); },
        [&] {
          pool->resize(4, 4);
          pool->resize(1, 1);
        }});
  finish(*pool);
  ledger.expect_one_fate_each();
}

void resize_against_resize(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Ledger ledger;
  race({[&] { ledger.submit(*pool, load(100)); }, [&] { pool->resize(4, 4); },
        [&] { pool->resize(1, 1); }});
  finish(*pool);
  ledger.expect_one_fate_each();
}

// No shutdown comes to the rescue: each task must run before the next is submitted.
void submit_one_at_a_time(Pool& pool) {
  const auto ran = std::make_shared<Signal>();
  for (int count = 1; count <= load(8); ++count) {
    execute_or_fail(pool, [ran] { ran->raise(); });
    ran->await(static_cast<unsigned>(count));
    jitter(3 * brief);
  }
}

void park_against_wake(const Adapter& adapter) {
  const auto pool = adapter.make_pool({.core = 1, .max = 1});
  submit_one_at_a_time(*pool);
  finish(*pool);
}

void execute_against_last_timeout(const Adapter& adapter) {
  const auto pool = adapter.make_pool({.core = 0, .max = 1, .keep_alive = brief});
  submit_one_at_a_time(*pool);
  finish(*pool);
}

void two_tasks_wake_two_workers(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Blockade first(*pool, 2);
  first.release();
  jitter(3 * brief);
  Blockade second(*pool, 2);
  second.release();
  finish(*pool);
}

// The JDK's hole. One submitter holds the only permit, a second queues its task and counts on that
// worker, and then the worker's start fails.
void failed_start_against_queued_task(const Adapter& adapter) {
  std::atomic<int> starts = 0;
  Signal starting;
  Signal queued;
  Signal ran;
  const auto fail_the_first_start = [&] {
    if (starts++ != 0) return;
    starting.raise();
    queued.await();
    throw std::runtime_error("no thread");
  };
  const auto pool =
      adapter.make_pool({.core = 1, .max = 1, .before_thread_start = fail_the_first_start});
  std::thread first_submitter([&] { pool->execute([] {}); });
  starting.await();
  const bool accepted = pool->execute([&] { ran.raise(); });
  queued.raise();
  first_submitter.join();
  if (accepted) ran.await();
  finish(*pool);
}

void submit_against_retiring_worker(const Adapter& adapter) {
  const auto pool =
      adapter.make_pool({.core = 1, .max = 2, .keep_alive = brief, .threads_first = true});
  Blockade other_worker(*pool, 1);
  submit_one_at_a_time(*pool);
  other_worker.release();
  finish(*pool);
}

void shutdown_with_a_backlog(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Blockade both_workers(*pool, 2);
  Ledger ledger;
  ledger.submit(*pool, load(20));
  pool->shutdown();
  both_workers.release();
  pool->join();
  ledger.expect_one_fate_each();
}

void backlog_of_throwing_tasks(const Adapter& adapter) {
  const auto pool = adapter.make_pool({.core = 1, .max = 1});
  execute_or_fail(*pool, [] { throw std::runtime_error("thrown on purpose"); });
  execute_or_fail(*pool, [] { throw 1; });
  Ledger ledger;
  ledger.submit(*pool, 2);
  finish(*pool);
  ledger.expect_one_fate_each();
}

// The workers may not even have reached their first wait.
void construct_then_destroy(const Adapter& adapter) { finish(*adapter.make_pool({})); }

void wait_for_idle(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  std::atomic<int> finished = 0;
  for (int batch = 1; batch <= 2; ++batch) {
    for (int i = 0; i < load(20); ++i) execute_or_fail(*pool, [&] { ++finished; });
    pool->wait_idle();
    expect(finished == batch * load(20), "the wait for idle ended before a task did");
  }
  finish(*pool);
}

void several_wait_for_idle(const Adapter& adapter) {
  const auto pool = adapter.make_pool({.core = 1, .max = 1});
  std::atomic<bool> finished = false;
  execute_or_fail(*pool, [&] {
    jitter(3 * brief);
    finished = true;
  });
  const auto wait = [&] {
    pool->wait_idle();
    expect(finished, "the wait for idle ended before a task did");
  };
  race({wait, wait});
  finish(*pool);
}

void shutdown_against_parking(const Adapter& adapter) {
  const auto pool = adapter.make_pool({});
  Blockade both_workers(*pool, 2);
  both_workers.release();
  jitter(3 * brief);
  finish(*pool);
}

void shutdown_against_shutdown_now(const Adapter& adapter) {
  std::atomic<int> hook_runs = 0;
  const auto pool = adapter.make_pool({.on_terminated = [&] { ++hook_runs; }});
  Ledger ledger;
  ledger.submit(*pool, load(4));
  race({[&] { pool->shutdown(); }, [&] { pool->shutdown_now(); }});
  pool->join();
  expect(hook_runs == 1, "the termination hook ran " + std::to_string(hook_runs) + " times");
}

// A thread_local object is destroyed as its thread ends, later than any "I am done" from a worker.
void join_against_thread_exit(const Adapter& adapter) {
  static std::atomic<int> live_threads = 0;
  struct Presence {
    Presence() { ++live_threads; }
    ~Presence() {
      std::this_thread::sleep_for(brief);
      --live_threads;
    }
  };
  const auto pool = adapter.make_pool({});
  Signal ran;
  execute_or_fail(*pool, [&] {
    thread_local const Presence presence;
    ran.raise();
  });
  ran.await();
  finish(*pool);
  expect(live_threads == 0, "a worker thread was still alive after join()");
}

void waiter_against_shutdown_now(const Adapter& adapter) {
  const auto pool = adapter.make_pool({.core = 1, .max = 1});
  Blockade worker(*pool, 1);
  const std::function<void()> wait = pool->submit([] {});
  race({wait, [&] { pool->shutdown_now(); }});
  worker.release();
  pool->join();
}

// A pool that keeps a finished task until it takes the next one destroys it under its own lock.
void task_destructor_calls_the_pool(const Adapter& adapter) {
  const auto pool = adapter.make_pool({.core = 1, .max = 1});
  Signal ran;
  Blockade worker(*pool, 1);
  std::shared_ptr<void> capture(nullptr, [&](void*) { pool->execute([&] { ran.raise(); }); });
  execute_or_fail(*pool, [capture = std::move(capture)] {});
  execute_or_fail(*pool, [] {});
  worker.release();
  ran.await();
  finish(*pool);
}

}  // namespace

const std::vector<Scenario>& scenarios() {
  using enum Feature;
#define SCENARIO(promise, play, ...) \
  Scenario { #play, #promise, {__VA_ARGS__ }, #__VA_ARGS__, play }
  static const std::vector<Scenario> all = {
      SCENARIO(StateRises, shutdown_against_watcher, state, shutdown_now),
      SCENARIO(CountExact, growth_after_failed_starts, start_failure),
      SCENARIO(WithinMax, submitters_at_the_bound),
      SCENARIO(OneFate, execute_against_execute),
      SCENARIO(OneFate, execute_against_shutdown, refusal),
      SCENARIO(OneFate, execute_against_shutdown_now, refusal, shutdown_now),
      SCENARIO(OneFate, execute_against_resize, resize),
      SCENARIO(OneFate, resize_against_resize, resize, concurrent_resize),
      SCENARIO(NoStranding, park_against_wake),
      SCENARIO(NoStranding, two_tasks_wake_two_workers),
      SCENARIO(NoStranding, execute_against_last_timeout, elastic),
      SCENARIO(NoStranding, failed_start_against_queued_task, start_failure),
      SCENARIO(GrowsFirst, submit_against_retiring_worker, elastic, threads_first),
      SCENARIO(Drains, shutdown_with_a_backlog),
      SCENARIO(Drains, backlog_of_throwing_tasks, throwing_tasks),
      SCENARIO(IdleWaitsEnd, wait_for_idle, wait_idle),
      SCENARIO(IdleWaitsEnd, several_wait_for_idle, wait_idle),
      SCENARIO(Terminates, construct_then_destroy),
      SCENARIO(Terminates, shutdown_against_parking),
      SCENARIO(Terminates, shutdown_against_shutdown_now, shutdown_now, termination_hook),
      SCENARIO(Joined, join_against_thread_exit),
      SCENARIO(FuturesResolve, waiter_against_shutdown_now, futures, shutdown_now),
      SCENARIO(NoUserCodeUnderLock, task_destructor_calls_the_pool, reentrant),
  };
#undef SCENARIO
  return all;
}

}  // namespace conformance
