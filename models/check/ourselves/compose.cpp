// SPDX-License-Identifier: MIT
// Continuations, coroutines, groups, loops and the Asio adapter under the checker.
#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <ctlpool/adapters/asio.hpp>
#include <ctlpool/compose.hpp>
#include <functional>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "scenario.hpp"

namespace {

using namespace ctlpool;
using ourselves::sized;

Options full_at_once(Rejection policy) {
  Options options = sized(1);
  options.queue = Queue::handoff();
  options.rejection = policy;
  return options;
}

SCENARIO(continuations_against_cancel, 1, "FuturesResolve ToldOnce") {
  ThreadPool pool(full_at_once(Rejection::block));
  int runs = 0;
  const auto step = [&](const std::string& text) { return text + std::to_string(++runs); };
  const Future<std::string> first = pool.submit([] { return std::string(20, 'x'); });
  const Future<std::string> last = first.then(pool, step).then(pool, step);
  const bool is_cancelled = last.cancel();
  assert(is_cancelled || last.get() == std::string(20, 'x') + "12");
  pool.wait_idle();
  assert(runs == (is_cancelled ? 1 : 2));
}

Future<int> plus_one_on(ThreadPool& pool, Future<int> input) {
  const int value = co_await input;
  co_await resume_on(pool);
  co_return value + 1;
}

SCENARIO(only_worker_waits_for_coroutines, 1, "WaitEnds ToldOnce") {
  ThreadPool pool(sized(1));
  Promise<int> start;
  const Future<int> sum = pool.submit([&] {
    const std::vector both{plus_one_on(pool, start.future()), plus_one_on(pool, start.future())};
    return both[when_any(both).get()].get() + when_all(both).get().back();
  });
  start.set_value(1);
  assert(sum.get() == 4);
}

SCENARIO(group_stops_its_tasks_at_a_failure, 1, "GroupWaits SeesFailure") {
  ThreadPool pool(sized(2));
  bool is_running = false;
  TaskGroup group(pool);
  group.run([&](const std::stop_token& stop) {
    is_running = true;
    std::latch stopped(1);
    const std::stop_callback on_stop(stop, [&] { stopped.count_down(); });
    stopped.wait();
    is_running = false;
  });
  group.run([] { throw 1; });
  try {
    group.wait();
    assert(false);
  } catch (int) {
    assert(!is_running);
  }
}

SCENARIO(continuations_token_against_cancel, 1, "FuturesResolve") {
  ThreadPool pool(sized(1));
  const Future<void> next = pool.submit([] {}).then(pool, ourselves::wait_for_stop);
  next.cancel();
  next.wait();
}

SCENARIO(sleep_against_stop, 1, "FuturesResolve TimersEnd") {
  ScheduledPool timers(sized(1));
  std::stop_source source;
  const std::jthread stopper([&] { source.request_stop(); });
  sleep_for(timers, std::chrono::hours(1), source.get_token()).wait();
  assert(timers.stats().queued == 0);
}

SCENARIO(reduction_keeps_its_order, 2, "GroupWaits") {
  ThreadPool pool(sized(2));
  const auto digit = [](int at) { return std::to_string(at); };
  assert(parallel_reduce(pool, 0, 3, std::string(">"), digit, std::plus()) == ">012");
}

SCENARIO(strand_on_a_full_pool, 1, "OneFate NoStranding") {
  int runs = 0;
  {
    ThreadPool pool(full_at_once(Rejection::abort));
    const auto strand = asio::make_strand(AsioExecutor(pool));
    const auto count = [&] { ++runs; };
    const std::jthread other([&] { asio::post(strand, count); });
    asio::post(strand, [strand, count] { asio::post(strand, count); });
  }
  assert(runs == 2);
}

}  // namespace
