// SPDX-License-Identifier: MIT
// Work that splits itself. An adapter has two threads at work, and
//   enter(f), which calls f where its groups and loops are at home;
//   group(), which returns something with run(f) and wait();
//   loop(count, f), which calls f(i) for each i;
//   plain_loop(count, f), the same in whichever form its library vectorises;
//   sum(values), a parallel reduction.
#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <functional>
#include <random>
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

template <class Pool>
void quicksort(Pool& pool, unsigned* first, unsigned* last) {
  if (last - first < 512) return std::sort(first, last);
  unsigned* middle = first + (last - first) / 2;
  std::nth_element(first, middle, last);
  auto group = pool.group();
  group.run([&] { quicksort(pool, first, middle); });
  quicksort(pool, middle, last);
  group.wait();
}

/// The time of the whole of `work(pool)`, after one run unmeasured.
template <class Pool, class Work>
void add_from_main(const char* name, Work work) {
  add(name, [work] {
    Pool pool;
    work(pool);
    const Stopwatch watch;
    work(pool);
    return per_operation(watch, 1);
  });
}

template <class Pool, class Work>
void add_whole(const char* name, Work work) {
  add_from_main<Pool>(name, [work](Pool& pool) { pool.enter([&] { work(pool); }); });
}

template <class Pool>
void add_workloads_from_main() {
  add_from_main<Pool>("fork_quicksort", [](Pool& pool) {
    std::vector<unsigned> values(1'000'000);
    std::generate(values.begin(), values.end(), std::minstd_rand(1));
    quicksort(pool, values.data(), values.data() + values.size());
  });
  add_from_main<Pool>("fork_flat", [](Pool& pool) {
    std::vector<long> cells(200'000);
    auto group = pool.group();
    for (long& cell : cells) group.run([&cell] { ++cell; });
    group.wait();
  });
  add_from_main<Pool>("loop_sums", [](Pool& pool) {
    const std::vector<long> values(40'000, 1);
    for (int loop = 0; loop < 2000; ++loop) benchmark::DoNotOptimize(pool.sum(values));
  });
  add_from_main<Pool>("loop_saxpy", [](Pool& pool) {
    const std::vector<float> xs(100'000, 1);
    std::vector<float> ys(xs.size());
    for (int loop = 0; loop < 5000; ++loop) {
      pool.plain_loop(xs.size(),
                      [x = xs.data(), y = ys.data()](std::size_t i) { y[i] += 2 * x[i]; });
    }
  });
  add_from_main<Pool>("loop_bytes", [](Pool& pool) {
    std::vector<unsigned char> bytes(400'000);
    for (int loop = 0; loop < 5000; ++loop) {
      pool.plain_loop(bytes.size(), [data = bytes.data()](std::size_t i) { data[i] += 3; });
    }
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
  add_workloads_from_main<Pool>();
  return true;
}

}  // namespace bench
