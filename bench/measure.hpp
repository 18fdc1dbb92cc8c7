// SPDX-License-Identifier: MIT
// Clocks, and the tiny task that the throughput workloads run.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <string>
#include <thread>
#include <vector>

namespace bench {

inline double nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

inline double now() { return nanoseconds_on(CLOCK_MONOTONIC); }

/// Wall time, and the CPU time of all the process's threads, in nanoseconds.
class Stopwatch {
 public:
  [[nodiscard]] double wall() const { return now() - wall_; }
  [[nodiscard]] double cpu() const { return nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_; }

 private:
  double cpu_ = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
  double wall_ = now();
};

/// A workload's figure, and the CPU time per operation where that means something.
struct Result {
  double value = 0;
  double cpu = 0;
};

inline Result per_operation(const Stopwatch& watch, std::size_t operations) {
  return {watch.wall() / static_cast<double>(operations),
          watch.cpu() / static_cast<double>(operations)};
}

inline double quantile(std::vector<double> samples, double share) {
  const auto at =
      samples.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(samples.size()));
  std::nth_element(samples.begin(), at, samples.end());
  return *at;
}

inline void compute_for(double nanoseconds) {
  for (const double end = now() + nanoseconds; now() < end;) continue;
}

/// Threads that keep a CPU busy each, for as long as this lives.
class Hogs {
 public:
  explicit Hogs(unsigned count) {
    while (threads_.size() < count) {
      threads_.emplace_back([](const std::stop_token& stop) {
        while (!stop.stop_requested()) continue;
      });
    }
  }

 private:
  std::vector<std::jthread> threads_;
};

/// One run gives one figure: compare.py does the repeating, so that the pools take turns.
template <class Workload>
void add(const std::string& name, Workload workload) {
  benchmark::RegisterBenchmark(name.c_str(), [workload](benchmark::State& state) {
    for ([[maybe_unused]] auto once : state) {
      const Result result = workload();
      state.counters["value"] = result.value;
      state.counters["cpu"] = result.cpu;
    }
  })->Iterations(1);
}

/// Counts finished tasks per thread, so that the tasks themselves share no cache line.
class Tally {
 public:
  void count() {
    thread_local std::size_t mine = slots;
    if (mine == slots) mine = threads_seen().fetch_add(1) % slots;
    std::atomic<std::uint64_t>& count = counts_[mine].value;
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  /// Looks seldom, since a look takes the workers' cache lines away.
  void await(std::uint64_t total) const {
    while (sum() < total) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

 private:
  static constexpr std::size_t slots = 16384;  // more than any workload starts threads
  struct alignas(128) Slot {
    std::atomic<std::uint64_t> value{0};
  };

  static std::atomic<std::size_t>& threads_seen() {
    static std::atomic<std::size_t> seen{0};
    return seen;
  }

  [[nodiscard]] std::uint64_t sum() const {
    std::uint64_t total = 0;
    for (std::size_t slot = 0; slot < std::min(slots, threads_seen().load()); ++slot) {
      total += counts_[slot].value.load(std::memory_order_acquire);
    }
    return total;
  }

  std::vector<Slot> counts_{slots};
};

}  // namespace bench
