// SPDX-License-Identifier: MIT
// The production pools under the checker, by their public API: StdSync, stop tokens, statistics,
// the thread factory and coroutines, none of which the models can see. It runs the scenario it is
// given.
#include <atomic>
#include <ctlpool/ctlpool.hpp>
#include <latch>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include "../../../proptests/support/detached.hpp"
#include "scenario.hpp"

namespace {

using namespace ctlpool;
using namespace std::chrono_literals;
using ourselves::sized;
using ourselves::wait_for_stop;
using test::Detached;

SCENARIO(results_and_errors, 1, "FuturesResolve OneFate") {
  ThreadPool pool(sized(2));
  std::string text = "sent";
  Future<std::string> reply = pool.submit([&] { return text += " and returned from a worker"; });
  Future<void> failure = pool.submit([] { throw std::runtime_error("thrown on a worker"); });
  assert(reply.get() == text);
  try {
    failure.get();
    assert(false);
  } catch (const std::runtime_error& error) {
    assert(std::string(error.what()) == "thrown on a worker");
  }
}

SCENARIO(execute_against_shutdown, 1, "OneFate Drains Terminates") {
  ThreadPool pool(sized(1));
  int runs = 0;
  std::jthread closer([&] { pool.shutdown(); });
  const bool accepted = static_cast<bool>(pool.try_execute([&] { ++runs; }));
  pool.await_termination();
  assert(runs == (accepted ? 1 : 0));
}

// Whichever allocation or thread fails, a call that has thrown has not accepted its task.
SCENARIO(submits_under_faults, 2, "OneFate NoStranding FuturesResolve") {
  std::atomic<int> runs = 0;
  int accepted = 0;
  try {
    Options options = sized(2);
    options.idle_spin = 0s;  // a spin allocates nothing, and other scenarios have it
    ThreadPool pool(options);
    pool.execute([&] { ++runs; });
    ++accepted;
    const Future<void> second = pool.submit([&] { ++runs; });
    ++accepted;
    second.get();
  } catch (const std::bad_alloc&) {
  } catch (const RejectedError& error) {
    assert(error.reason() == Refusal::no_thread);
  }
  assert(runs == accepted);
}

SCENARIO(keep_alive_against_execute, 2, "NoStranding Joined") {
  Options options = sized(1);
  options.allow_core_timeout = true;
  ThreadPool pool(options);
  int runs = 0;
  pool.submit([&] { ++runs; }).get();
  pool.submit([&] { ++runs; }).get();
  assert(runs == 2);
}

SCENARIO(stop_token_against_cancel, 2, "FuturesResolve") {
  ThreadPool pool(sized(1));
  Future<void> future = pool.submit(wait_for_stop);
  future.cancel();
  future.wait();
}

SCENARIO(stop_token_against_shutdown_now, 2, "OneFate Terminates") {
  ThreadPool pool(sized(1));
  std::size_t runs = 0;
  pool.execute([&](const std::stop_token& stop) {
    ++runs;
    wait_for_stop(stop);
  });
  const std::size_t handed_back = pool.shutdown_now().size();
  pool.await_termination();
  assert(runs + handed_back == 1);
}

SCENARIO(statistics_while_running, 1, "CountExact WithinMax") {
  Options options = sized(1);
  options.measure_time = true;
  options.on_error = [](const std::exception_ptr&) {};
  ThreadPool pool(options);
  pool.execute([] {});
  pool.execute([] { throw 0; });
  const Stats meanwhile = pool.stats();
  assert(meanwhile.completed <= 2 && meanwhile.pool_size <= 1);
  pool.wait_idle();
  const Stats last = pool.stats();
  assert(last.completed == 2 && last.failed == 1 && last.queued == 0);
}

/// The statistics after two threads have made the same call. None of them goes through the seam.
Stats after_two(ThreadPool& pool, const std::function<void()>& call) {
  std::jthread other(call);
  call();
  other.join();
  return pool.stats();
}

SCENARIO(two_threads_count_refusals, 1, "CountExact") {
  Options options = sized(2);
  std::atomic<std::uint64_t> starts = 0;
  options.thread_factory = [&](const std::function<void()>& /*body*/) {
    ++starts;
    return std::thread();
  };
  options.on_error = [](const std::exception_ptr&) {};
  options.growth = Growth::threads_first;
  ThreadPool pool(options);
  const Stats stats = after_two(pool, [&] { (void)pool.try_execute([] {}); });
  assert(stats.rejected + stats.cancelled == 2 && stats.failed_starts == starts);
}

SCENARIO(two_threads_count_new_workers, 1, "OneFate") {
  ThreadPool pool(sized(2));
  assert(after_two(pool, [&] { pool.execute([] {}); }).submitted == 2);
}

SCENARIO(two_threads_count_unrun_tasks, 1, "OneFate") {
  Options options = sized(1);
  options.queue = Queue::bounded(2);
  options.rejection = Rejection::discard_oldest;
  std::latch goes_on(1);
  ThreadPool pool(options);
  for (int task = 0; task < 3; ++task) pool.execute([&] { goes_on.wait(); });
  after_two(pool, [&] {
    pool.submit([] {}).cancel();
    pool.execute([] {});
  });
  const Stats stats = after_two(pool, [&] { pool.shutdown_now(); });
  assert(stats.cancelled + stats.discarded + stats.handed_back == 6);
  goes_on.count_down();
}

SCENARIO(thread_factory_that_fails_once, 1, "CountExact NoStranding Joined") {
  std::atomic<int> calls = 0;
  Options options = sized(1);
  options.on_error = [](const std::exception_ptr&) {};
  options.thread_factory = [&](std::function<void()> body) {
    if (calls++ == 0) throw std::runtime_error("no thread");
    return std::thread(std::move(body));
  };
  ThreadPool pool(options);
  const auto submit = [&] {
    const auto ran = std::make_shared<std::latch>(1);
    if (pool.try_execute([ran] { ran->count_down(); })) ran->wait();
  };
  const std::jthread other(submit);
  submit();
}

Detached hop(ThreadPool& first, ThreadPool& second, std::latch& arrived) {
  co_await resume_on(first);
  co_await resume_on(second);
  arrived.count_down();
}

SCENARIO(pool_destroyed_after_a_coroutine_hop, 1, "OneFate Joined") {
  std::latch arrived(1);
  ThreadPool from(sized(1));
  auto to = std::make_unique<ThreadPool>(sized(1));
  to->prestart_core_thread();
  hop(from, *to, arrived);
  arrived.wait();
  to.reset();
}

SCENARIO(timer_owns_the_object_that_cancels_it, 2, "FuturesResolve") {
  struct Connection {
    Future<void> timeout;
  };
  ScheduledPool timers(sized(1));
  auto owner = std::make_shared<Connection>();
  Connection& connection = *owner;
  connection.timeout =
      timers.schedule(Duration(std::chrono::hours::max()), [self = std::move(owner)] {});
  assert(connection.timeout.cancel());
}

SCENARIO(timer_against_cancel, 2, "OneFate FuturesResolve") {
  ScheduledPool timers(sized(1));
  const auto start = std::chrono::steady_clock::now();
  bool ran = false;
  Future<void> timer = timers.schedule(1h, [&] {
    assert(std::chrono::steady_clock::now() - start >= 1h);
    ran = true;
  });
  timer.cancel();
  timer.wait();
  assert(ran || timer.is_cancelled());
}

SCENARIO(periodic_timer_against_cancel, 1, "OneFate Terminates") {
  std::latch twice(1);
  int runs = 0;
  ScheduledPool timers(sized(2));
  Future<void> series = timers.schedule_with_fixed_delay(1min, 1min, [&] {
    if (++runs == 2) twice.count_down();
  });
  twice.wait();
  series.cancel();
  series.wait();
  assert(runs >= 2);
}

}  // namespace

int main(int /*count*/, char** arguments) { ourselves::scenarios.at(arguments[1])(); }
