// SPDX-License-Identifier: MIT
// What only the graph search finds, and what executions that share a process must not share.
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "program.hpp"

namespace {

PROGRAM(both_claims_stand) {
  const auto order = buggy ? std::memory_order_release : std::memory_order_seq_cst;
  std::array<std::atomic<int>, 2> slots{};
  const auto claim = [&](std::size_t own) {
    slots[own].store(1, order);
    slots[1 - own].store(2, order);
  };
  together({[&] { claim(0); }, [&] { claim(1); }});
  assert(slots[0] + slots[1] != 2);  // <both_claims_stand>
}

PROGRAM(sleeps_after_a_long_spin) {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> ready = false;
  const std::jthread setter([&] {
    const std::lock_guard lock(mutex);
    ready = true;
    changed.notify_one();
  });
  for (int round = 0; round < 600'000; ++round) {
    if (ready) return;
  }
  std::unique_lock lock(mutex);
  if (buggy || !ready) changed.wait(lock);  // <sleeps_after_a_long_spin>
}

PROGRAM(counts_its_rounds) {
  std::atomic<bool> ready = false;
  const std::jthread setter([&] { ready = true; });
  int rounds = 0;
  while (rounds < 20 && !ready) ++rounds;
  assert(!buggy || rounds != 17);  // <counts_its_rounds>
}

PROGRAM(spins_for_a_sleeper) {
  std::atomic<bool> ready = false;
  int value = 0;
  const std::jthread setter([&] {
    std::this_thread::sleep_for(1s);
    value = 1;
    ready.store(true, buggy ? std::memory_order_relaxed : std::memory_order_release);
  });
  while (!ready.load(std::memory_order_acquire)) {
  }
  assert(value == 1);
}

PROGRAM(shares_nothing) {
  std::array<std::atomic<int>, 6> counts{};
  std::vector<std::jthread> threads;
  for (std::atomic<int>& count : counts) threads.emplace_back([&] { count += 1, count += 1; });
}

PROGRAM(cleans_up_after_itself) {
  const std::string folder = std::getenv("TMPDIR") + std::string("/only_one");
  assert(mkdir(folder.c_str(), 0700) == 0);
  std::atomic<bool> ready = false;
  together({[&] {
              while (!ready) std::this_thread::yield();
            },
            [&] { ready = true; }});
  assert(rmdir(folder.c_str()) == 0);
}

PROGRAM(starts_afresh) {
  static int runs = 0;
  thread_local int threads_runs = 0;
  const auto map = [] {
    return static_cast<int*>(
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  };
  int* const early = map();
  std::atomic<int> turns = 0;
  const auto change_all = [&] {
    assert(++threads_runs == 1 && gettid() != getpid() && std::fegetround() == FE_UPWARD);
    std::fesetround(FE_DOWNWARD);
    early[++turns] += 1;
  };
  std::fesetround(FE_UPWARD);
  together({change_all, change_all});
  together({change_all, change_all, change_all});  // which may have the same stacks
  std::array<int, 2> ends{};
  assert(pipe(ends.data()) == 0 && ends[1] < 20);
  assert(++runs == 1 && early[5] == 1 && ++*map() == 1 && std::fegetround() == FE_UPWARD);
  munmap(early, 4096);
}

}  // namespace
