// SPDX-License-Identifier: MIT
// The workloads that every pool runs. A pool's adapter has
//   Adapter(workers) and execute(f);
//   Adapter(workers, capacity), if it can block on a full queue;
//   call(f), if it has a future of its own. Otherwise it gets std::packaged_task.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <future>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "file_tree.hpp"
#include "measure.hpp"

namespace bench {

inline constexpr std::size_t tiny_tasks = 1'000'000;
inline constexpr std::size_t bounded_capacity = 1024;
inline constexpr std::chrono::microseconds paced_gap{50};

/// Nanoseconds per task, from the first submit until the last task has run. A tenth as many tasks
/// go first, unmeasured.
template <class Pool>
Result throughput(Pool& pool, std::size_t producers, std::size_t tasks) {
  Tally tally;
  std::size_t submitted = 0;
  Result result;
  for (const std::size_t each : {tasks / producers / 10, tasks / producers}) {
    std::latch go(1);
    std::vector<std::jthread> threads;
    for (std::size_t producer = 0; producer < producers; ++producer) {
      threads.emplace_back([&] {
        go.wait();
        for (std::size_t task = 0; task < each; ++task) pool.execute([&tally] { tally.count(); });
      });
    }
    const Stopwatch watch;
    go.count_down();
    threads.clear();
    tally.await(submitted += each * producers);
    result = per_operation(watch, each * producers);
  }
  return result;
}

template <class Pool>
int call_with_usual_future(Pool& pool) {
  const auto body = [] { return 1; };
  if constexpr (requires { pool.call(body); }) {
    return pool.call(body);
  } else {
    const auto task = std::make_shared<std::packaged_task<int()>>(body);
    std::future<int> future = task->get_future();
    pool.execute([task] { (*task)(); });
    return future.get();
  }
}

/// The least that a future can be: a flag on the caller's stack.
template <class Pool>
int call_with_spinning_flag(Pool& pool) {
  std::atomic<int> answer{0};
  pool.execute([&answer] { answer.store(1, std::memory_order_release); });
  for (int round = 0; answer.load(std::memory_order_acquire) == 0; ++round) {
    if (round > 1000) std::this_thread::yield();
  }
  return 1;
}

/// The median time of one call, back to back, with two clock reads in it.
template <class Pool>
Result round_trip(int (*call)(Pool&)) {
  Pool pool(1);
  std::vector<double> samples;
  const Stopwatch watch;
  while (watch.wall() < 1.5e8) {
    for (int sample = 0; sample < 100; ++sample) {
      const double start = now();
      benchmark::DoNotOptimize(call(pool));
      samples.push_back(now() - start);
    }
  }
  return {quantile(samples, 0.5), per_operation(watch, samples.size()).cpu};
}

/// One task after each `gap`: the time within which that `share` of them start, and the CPU time
/// per task.
template <class Pool>
Result paced(Pool& pool, std::chrono::microseconds gap, std::size_t tasks, double share) {
  constexpr std::size_t warm_up = 20;
  std::vector<double> delays(warm_up + tasks);
  Tally tally;
  Stopwatch watch;
  for (std::size_t task = 0; task < delays.size(); ++task) {
    std::this_thread::sleep_for(gap);
    if (task == warm_up) watch = Stopwatch();
    pool.execute([&tally, &delay = delays[task], start = now()] {
      delay = now() - start;
      tally.count();
    });
  }
  tally.await(delays.size());
  const double cpu = per_operation(watch, delays.size() - warm_up).cpu;
  return {quantile({delays.begin() + warm_up, delays.end()}, share), cpu};
}

/// Nanoseconds per task, for tasks that each compute for `length` nanoseconds.
template <class Pool>
Result working(Pool& pool, double length, std::size_t tasks) {
  Tally tally;
  const Stopwatch watch;
  for (std::size_t task = 0; task < tasks; ++task) {
    pool.execute([&tally, length] {
      compute_for(length);
      tally.count();
    });
  }
  tally.await(tasks);
  return per_operation(watch, tasks);
}

template <class Pool>
void add_paced(const std::string& name, std::chrono::microseconds gap, std::size_t tasks,
               double share) {
  add(name, [=] {
    Pool pool(2);
    return paced(pool, gap, tasks, share);
  });
}

template <class Pool>
void add_sized_workloads() {
  for (const int length : {200, 1000, 10'000, 100'000}) {
    add("work_" + std::to_string(length) + "ns", [length] {
      Pool pool(2);
      return working(pool, length, static_cast<std::size_t>(100'000'000 / (length + 200)));
    });
  }
}

/// What a server does, on a machine whose CPUs other threads keep busy.
template <class Pool>
bool add_busy_workloads() {
  using namespace std::chrono_literals;
  const unsigned cpus = std::thread::hardware_concurrency();
  for (const auto& [load, threads] :
       {std::pair{"half", cpus / 2}, {"full", cpus}, {"double", 2 * cpus}}) {
    const auto add_beside_hogs = [prefix = std::string("busy_") + load, hogs = threads](
                                     const char* name, auto workload) {
      add(prefix + name, [=] {
        const Hogs busy(hogs);
        return workload();
      });
    };
    for (const auto& [name, gap] : {std::pair{"_p99_50us", 50us}, {"_p99_200us", 200us}}) {
      add_beside_hogs(name, [pace = gap] {
        Pool pool(2);
        return paced(pool, pace, 1500, 0.99);
      });
    }
    add_beside_hogs("_round_trip", [] {
      constexpr std::size_t calls = 3000;
      Pool pool(2);
      const Stopwatch watch;
      for (std::size_t call = 0; call < calls; ++call) {
        benchmark::DoNotOptimize(call_with_usual_future(pool));
        compute_for(5000);
      }
      return per_operation(watch, calls);
    });
    add_beside_hogs("_back_pressure", [] {
      Pool pool(2, 4);
      return working(pool, 2000, 10'000);
    });
  }
  add_paced<Pool>("trickle_30us", 30us, 3000, 0.5);
  return true;
}

/// Nanoseconds per file, to hash a tree of files that are not in the page cache.
template <class Pool>
Result hash_tree(Pool& pool) {
  const std::vector<std::filesystem::path> files = uncached_files();
  std::vector<std::size_t> hashes(files.size());
  Tally tally;
  const Stopwatch watch;
  for (std::size_t file = 0; file < files.size(); ++file) {
    pool.execute([&tally, &hash = hashes[file], &path = files[file]] {
      hash = hash_file(path);
      tally.count();
    });
  }
  tally.await(files.size());
  return per_operation(watch, files.size());
}

template <class Pool>
void add_tiny_workloads() {
  using Shape = std::pair<std::size_t, std::size_t>;
  for (const Shape& shape : {Shape{1, 1}, Shape{1, 2}, Shape{2, 2}, Shape{4, 4}}) {
    const std::string name = std::to_string(shape.first) + "x" + std::to_string(shape.second);
    if constexpr (std::is_constructible_v<Pool, std::size_t>) {
      add("unbounded_" + name, [shape] {
        Pool pool(shape.second);
        return throughput(pool, shape.first, tiny_tasks);
      });
    }
    if constexpr (std::is_constructible_v<Pool, std::size_t, std::size_t>) {
      add("bounded_" + name, [shape] {
        Pool pool(shape.second, bounded_capacity);
        return throughput(pool, shape.first, tiny_tasks);
      });
    }
  }
}

template <class Pool>
bool add_workloads() {
  add_tiny_workloads<Pool>();
  add("round_trip", [] { return round_trip<Pool>(&call_with_usual_future<Pool>); });
  add("round_trip_spinning", [] { return round_trip<Pool>(&call_with_spinning_flag<Pool>); });
  add_sized_workloads<Pool>();
  add_paced<Pool>("trickle", std::chrono::milliseconds(1), 250, 0.5);
  add_paced<Pool>("paced", paced_gap, 2000, 0.5);
  add("hash_per_cpu", [] {
    Pool pool(std::thread::hardware_concurrency());
    return hash_tree(pool);
  });
  return true;
}

}  // namespace bench
