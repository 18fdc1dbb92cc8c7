// SPDX-License-Identifier: MIT
// Work that splits itself. An adapter has two threads at work, and
//   enter(f), which calls f where its groups and loops are at home;
//   group(), which returns something with run(f) and wait();
//   loop(count, f), which calls f(i) for each i.
#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "measure.hpp"

namespace bench {

template <class Pool>
long fibonacci(Pool& pool, int n) {
  if (n < 2) return n;
  long first = 0;
  auto group = pool.group();
  group.run([&] { first = fibonacci(pool, n - 1); });
  const long second = fibonacci(pool, n - 2);
  group.wait();
  return first + second;
}

/// Nine tenths of each node's leaves are on one side. A leaf computes for 2 microseconds.
template <class Pool>
void lopsided_tree(Pool& pool, int leaves) {
  if (leaves == 1) return compute_for(2000);
  const int few = std::max(1, leaves / 10);
  auto group = pool.group();
  group.run([&] { lopsided_tree(pool, leaves - few); });
  lopsided_tree(pool, few);
  group.wait();
}

/// The time of the whole of `work(pool)`, after one run unmeasured.
template <class Pool, class Work>
void add_whole(const char* name, Work work) {
  add(name, [work] {
    Pool pool;
    pool.enter([&] { work(pool); });
    const Stopwatch watch;
    pool.enter([&] { work(pool); });
    return per_operation(watch, 1);
  });
}

template <class Pool>
bool add_fork_join_workloads() {
  const auto fib = [](Pool& pool) { benchmark::DoNotOptimize(fibonacci(pool, 30)); };
  add_whole<Pool>("fork_fib", fib);
  add("fork_fib_bytes", [fib] {
    Pool pool;
    pool.enter([&] { fib(pool); });
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") continue;
    double kibibytes = 0;
    status >> kibibytes;
    return Result{kibibytes * 1024, 0};
  });
  add_whole<Pool>("fork_tree", [](Pool& pool) { lopsided_tree(pool, 50'000); });
  add_whole<Pool>("loop_uneven", [](Pool& pool) {
    pool.loop(10'000, [](std::size_t i) { compute_for(i < 9500 ? 100 : 200'000); });
  });
  add_whole<Pool>("loop_short", [](Pool& pool) {
    std::vector<unsigned> values(4000, 1);
    for (int loop = 0; loop < 5000; ++loop) {
      pool.loop(values.size(),
                [data = values.data()](std::size_t i) { data[i] = data[i] * 3 + 1; });
    }
    benchmark::DoNotOptimize(values);
  });
  return true;
}

}  // namespace bench
