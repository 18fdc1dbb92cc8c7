// SPDX-License-Identifier: MIT
// What ctlpool costs apart from speed, and how its cost per operation grows with size. This is a
// program of its own because it counts every allocation.
#include <sys/resource.h>
#include <unistd.h>

#include <ctlpool/compose.hpp>
#include <ctlpool/ctlpool.hpp>
#include <fstream>
#include <latch>
#include <random>

#include "fork_join.hpp"
#include "shared_writes.hpp"
#include "workloads.hpp"

namespace {

using bench::Result;
using namespace ctlpool;

std::atomic<std::size_t> allocations{0};

/// The queue maps its blocks, so operator new alone would miss them.
struct CountingSync : StdSync {
  static void* allocate_block(std::size_t bytes) noexcept {
    ++allocations;
    return StdSync::allocate_block(bytes);
  }
};

/// Allocations per call, with a 48-byte capture and at most 1,000 tasks queued.
template <class Call>
Result allocations_per(Call call) {
  BasicThreadPool<CountingSync> pool(presets::fixed(2));
  constexpr int bursts = 100;
  constexpr int burst = 1000;
  for (int round = -bursts; round < bursts; ++round) {
    if (round == 0) allocations = 0;
    for (int task = 0; task < burst; ++task) {
      call(pool, [capture = std::array<char, 48>()] { benchmark::DoNotOptimize(capture); });
    }
    pool.wait_idle();
  }
  return {static_cast<double>(allocations) / (bursts * burst)};
}

double resident_bytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

struct Burst {
  Result per_task;
  double bytes_per_task = 0;
  double bytes_kept = 0;
};

/// Queues `tasks` behind a blocked worker, then lets them run.
Burst burst(Queue queue, std::size_t tasks) {
  std::latch release(1);
  bench::Tally tally;
  ThreadPool pool({.core_size = 1, .queue = queue});
  pool.execute([&] { release.wait(); });
  std::minstd_rand random(1);  // the same priorities in every run
  const double before = resident_bytes();
  const bench::Stopwatch watch;
  for (std::size_t task = 0; task < tasks; ++task) {
    pool.execute(Priority{static_cast<int>(random() % 1024)}, [&tally] { tally.count(); });
  }
  const double peak = resident_bytes();
  release.count_down();
  pool.wait_idle();
  return {bench::per_operation(watch, tasks), (peak - before) / static_cast<double>(tasks),
          resident_bytes() - before};
}

/// Two bursts go first, unmeasured: the first touch of a page in a virtual machine can cost the
/// host several times what the pool spends on it, and only a large burst would meet such pages.
Result burst_cost(Queue queue, std::size_t tasks) {
  for (int round = 0; round < 2; ++round) burst(queue, tasks);
  return burst(queue, tasks).per_task;
}

Result timers_set_and_cancelled(std::size_t count) {
  ScheduledPool timers(presets::fixed(1));
  std::vector<Future<void>> futures(count);
  std::minstd_rand random(1);  // the same delays in every run
  const bench::Stopwatch watch;
  for (Future<void>& future : futures) {
    future = timers.schedule(std::chrono::seconds(3600 + random() % 1'000'000), [] {});
  }
  for (const Future<void>& future : futures) future.cancel();
  return bench::per_operation(watch, count);
}

Result tiny_tasks_on(std::size_t workers) {
  ThreadPool pool(presets::fixed(workers));
  pool.prestart_all_core_threads();
  pool.wait_idle();
  return bench::throughput(pool, 1, bench::tiny_tasks);
}

long context_switches(int who) {
  rusage usage{};
  getrusage(who, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

/// Context switches of the other threads in half a second, with workers that may time out.
Result idle_wake_ups() {
  ThreadPool pool({.core_size = 8, .allow_core_timeout = true});
  pool.prestart_all_core_threads();
  pool.wait_idle();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // the last one falls asleep
  const auto others = [] {
    return context_switches(RUSAGE_SELF) - context_switches(RUSAGE_THREAD);
  };
  const long before = others();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  return {static_cast<double>(others() - before)};
}

struct CountedPool {
  using Sync = bench::WriteCountingSync;
  BasicTaskGroup<Sync> group() { return BasicTaskGroup<Sync>(pool); }

  BasicThreadPool<Sync> pool{presets::fixed(2)};
};

/// Shared writes for each of the `tasks` that `work` runs.
template <class Work>
Result writes_per_task(double tasks, Work work) {
  CountedPool counted;
  counted.pool.prestart_all_core_threads();
  bench::shared_writes = 0;
  work(counted);
  counted.pool.wait_idle();
  return {static_cast<double>(bench::shared_writes) / tasks};
}

bool add_write_counts() {
  bench::add("writes_execute", [] {
    return writes_per_task(bench::tiny_tasks, [](CountedPool& counted) {
      for (std::size_t task = 0; task < bench::tiny_tasks; ++task) counted.pool.execute([] {});
    });
  });
  bench::add("writes_fib", [] {
    return writes_per_task(1'346'268, [](CountedPool& counted) {
      counted.pool.execute([&] { benchmark::DoNotOptimize(bench::fibonacci(counted, 30)); });
    });
  });
  bench::add("writes_tree", [] {
    return writes_per_task(49'999, [](CountedPool& counted) {
      counted.pool.execute([&] { bench::lopsided_tree(counted, 50'000); });
    });
  });
  return true;
}

bool add_workloads() {
  constexpr std::size_t million = 1'000'000;
  bench::add("idle_wake_ups", &idle_wake_ups);
  bench::add("allocations_execute",
             [] { return allocations_per([](auto& pool, auto body) { pool.execute(body); }); });
  bench::add("allocations_submit",
             [] { return allocations_per([](auto& pool, auto body) { pool.submit(body); }); });
  bench::add("bytes_per_task",
             [] { return Result{burst(Queue::unbounded(), 2 * million).bytes_per_task}; });
  bench::add("bytes_kept",
             [] { return Result{burst(Queue::unbounded(), 2 * million).bytes_kept}; });
  bench::add("queued_small", [] { return burst_cost(Queue::unbounded(), million); });
  bench::add("queued_large", [] { return burst_cost(Queue::unbounded(), 10 * million); });
  bench::add("priority_small", [] { return burst_cost(Queue::priority(), million / 10); });
  bench::add("priority_large", [] { return burst_cost(Queue::priority(), million); });
  bench::add("workers_small", [] { return tiny_tasks_on(100); });
  bench::add("workers_large", [] { return tiny_tasks_on(1000); });
  bench::add("timers_small", [] { return timers_set_and_cancelled(million / 10); });
  bench::add("timers_large", [] { return timers_set_and_cancelled(million); });
  return true;
}

const bool added = add_workloads() && add_write_counts();

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
