// SPDX-License-Identifier: MIT
// The pieces that scenarios are made of.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <initializer_list>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "adapter.hpp"
#include "isolate.hpp"

namespace conformance {

/// A count that threads can wait on.
class Signal {
 public:
  void raise() {
    const std::lock_guard lock(mutex_);
    ++count_;
    raised_.notify_all();
  }
  void await(unsigned count = 1) {
    std::unique_lock lock(mutex_);
    raised_.wait(lock, [&] { return count_ >= count; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable raised_;
  unsigned count_ = 0;
};

/// How many tasks to submit where chance needs `many`.
inline int load(int many) { return is_model_checked() ? 2 : many; }

/// Spins for a random time, so that each round meets a race at another point.
inline void jitter(std::chrono::microseconds most = std::chrono::microseconds(100)) {
  if (is_model_checked()) return;
  static std::atomic<unsigned> draws = 0;
  std::seed_seq seed{draws++};
  std::minstd_rand random(seed);
  const auto end = std::chrono::steady_clock::now() + most * (random() % 1000) / 1000;
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Runs each actor on a thread of its own, all at about the same time.
inline void race(std::initializer_list<Task> actors) {
  std::atomic<std::size_t> absent = actors.size();
  std::vector<std::thread> threads;
  for (const Task& actor : actors) {
    threads.emplace_back([&absent, &actor] {
      if (is_model_checked()) return actor();
      --absent;
      while (absent != 0) std::this_thread::yield();
      jitter();
      actor();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

inline void execute_or_fail(Pool& pool, Task task) {
  expect(pool.execute(std::move(task)), "a running pool with an unbounded queue refused a task");
}

inline void finish(Pool& pool) {
  pool.shutdown();
  pool.join();
}

/// Submits tasks, from any thread, and accounts for the fate of each.
class Ledger {
 public:
  void submit(Pool& pool, int count) {
    for (int i = 0; i < count; ++i) {
      Entry& entry = entries_.at(used_++);
      entry.accepted = pool.execute([&entry] { ++entry.runs; });
    }
  }

  /// Call it after join().
  void expect_one_fate_each(std::size_t handed_back = 0) const {
    std::size_t unrun = 0;
    for (const Entry& entry : entries_) {
      expect(entry.runs <= 1, "a task ran twice");
      expect(entry.accepted || entry.runs == 0, "a refused task ran");
      if (entry.accepted && entry.runs == 0) ++unrun;
    }
    expect(unrun == handed_back, std::to_string(unrun) + " accepted tasks never ran, and " +
                                     std::to_string(handed_back) + " were handed back");
  }

 private:
  struct Entry {
    bool accepted = false;
    std::atomic<int> runs = 0;
  };
  std::array<Entry, 128> entries_;
  std::atomic<std::size_t> used_ = 0;
};

/// Holds every worker of a pool in a task until release().
class Blockade {
 public:
  Blockade(Pool& pool, unsigned workers) {
    for (unsigned i = 0; i < workers; ++i) {
      execute_or_fail(pool, [this] {
        arrived_.raise();
        released_.await();
      });
    }
    arrived_.await(workers);
  }
  void release() { released_.raise(); }

 private:
  Signal arrived_;
  Signal released_;
};

}  // namespace conformance
