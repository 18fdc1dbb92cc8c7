// SPDX-License-Identifier: MIT
// The workloads that every pool runs. A pool's adapter has
//   Adapter(workers) and execute(f);
//   Adapter(workers, capacity), if it can block on a full queue;
//   call(f), if it has a future of its own. Otherwise it gets std::packaged_task.
#pragma once

#include <atomic>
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
  return {median(samples), per_operation(watch, samples.size()).cpu};
}

/// One task a millisecond: the median time until it starts, and the CPU time per task.
template <class Pool>
Result trickle() {
  constexpr std::size_t warm_up = 20;
  std::vector<double> delays(warm_up + 250);
  Tally tally;
  Pool pool(2);
  Stopwatch watch;
  for (std::size_t task = 0; task < delays.size(); ++task) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (task == warm_up) watch = Stopwatch();
    pool.execute([&tally, &delay = delays[task], start = now()] {
      delay = now() - start;
      tally.count();
    });
  }
  tally.await(delays.size());
  const double cpu = per_operation(watch, delays.size() - warm_up).cpu;
  return {median({delays.begin() + warm_up, delays.end()}), cpu};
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
  add("trickle", &trickle<Pool>);
  add("hash_per_cpu", [] {
    Pool pool(std::thread::hardware_concurrency());
    return hash_tree(pool);
  });
  return true;
}

}  // namespace bench
