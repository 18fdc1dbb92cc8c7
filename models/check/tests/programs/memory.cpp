// SPDX-License-Identifier: MIT
// Atomics, plain data and the heap.
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "program.hpp"

namespace {

PROGRAM(racy_counter) {
  std::atomic<int> parts_left = 2;
  std::atomic<int> commits = 0;
  const auto finish = [&] {
    const int left = --parts_left;
    if ((buggy ? parts_left.load() : left) == 0) ++commits;
  };
  together({finish, finish});
  assert(commits == 1);  // <racy_counter>
}

PROGRAM(publication) {
  static struct {
    std::array<int, 4> slots;
    std::atomic<bool> ready;
  } shelf;
  together({[&] {
              shelf.slots[2] = 1;  // <publication>
              shelf.ready.store(true,
                                buggy ? std::memory_order_relaxed : std::memory_order_release);
            },
            [&] {
              while (!shelf.ready.load(std::memory_order_acquire)) {
              }
              assert(shelf.slots[2] == 1);  // <publication>
            }});
}

PROGRAM(publication_by_fences) {
  int data = 0;
  std::atomic<bool> ready = false;
  together({[&] {
              data = 1;
              std::atomic_thread_fence(std::memory_order_release);
              ready.store(true, std::memory_order_relaxed);
            },
            [&] {
              if (!ready.load(std::memory_order_relaxed)) return;
              if (!buggy) std::atomic_thread_fence(std::memory_order_acquire);
              assert(data == 1);
            }});
}

PROGRAM(dekker_needs_seq_cst) {
  std::array<std::atomic<bool>, 2> wants{};
  std::atomic<int> entered = 0;
  const auto enter = [&](std::size_t me) {
    wants[me].store(true, buggy ? std::memory_order_release : std::memory_order_seq_cst);
    if (!wants[1 - me].load(buggy ? std::memory_order_acquire : std::memory_order_seq_cst))
      ++entered;
  };
  together({[&] { enter(0); }, [&] { enter(1); }});
  assert(entered <= 1);
}

PROGRAM(neighbouring_bytes) {
  alignas(8) std::array<char, 8> bytes{};
  together({[&] { std::memset(bytes.data(), 1, buggy ? 4 : 3); },  // <neighbouring_bytes>
            [&] { bytes[3] = 2; }});                               // <neighbouring_bytes>
}

template <std::size_t Words>
void count_in_a_struct(bool buggy) {
  using Counts = std::array<std::uint64_t, Words>;
  std::atomic<Counts> counts{};
  const auto add = [&] {
    for (Counts seen = counts, next = seen;; next = seen) {
      ++next.back();
      if (counts.compare_exchange_strong(seen, next) || buggy) return;
    }
  };
  together({add, add});
  assert(counts.load().back() == 2);
}
PROGRAM(atomic_of_16_bytes) { count_in_a_struct<2>(buggy); }
PROGRAM(atomic_of_32_bytes) { count_in_a_struct<4>(buggy); }

PROGRAM(used_after_free) {
  auto* const answer = new int(42);  // <used_after_free>
  std::atomic<bool> asked = false;
  std::thread reader([&] {
    while (!asked) std::this_thread::yield();
    assert(*answer == 42);  // <used_after_free>
  });
  if (buggy) delete answer;  // <used_after_free>
  asked = true;
  reader.join();
  if (!buggy) delete answer;
}

PROGRAM(freed_during_use) {
  auto* const count = new std::atomic<int>(2);
  const auto drop = [&] {
    if (count->fetch_sub(1, buggy ? std::memory_order_relaxed : std::memory_order_acq_rel) == 1) {
      delete count;  // <freed_during_use>
    }
  };
  together({drop, drop});
}

PROGRAM(freed_twice) {
  std::atomic<void*> block = std::malloc(8);
  const auto drop = [&] {
    std::free(buggy ? block.load() : block.exchange(nullptr));  // <freed_twice>
    block = nullptr;
  };
  together({drop, drop});
}

PROGRAM(null_pointer) {
  int value = 1;
  std::atomic<int*> pointer = &value;
  together({[&] { pointer = nullptr; },
            [&] {
              const int* const seen = pointer;
              if (seen != nullptr) assert(*(buggy ? pointer.load() : seen) == 1);  // <null_pointer>
            }});
}

PROGRAM(exit_status) {
  std::atomic<bool> finished = false;
  std::thread worker([&] { finished = true; });
  const bool in_time = finished;
  worker.join();
  if (buggy && in_time) std::exit(3);  // <exit_status>
}

PROGRAM(outlives_main) {
  static std::atomic<int> stage = 0;
  std::thread([buggy] { assert(stage != 1 || !buggy); }).detach();
  stage = 1;
}

PROGRAM(main_ends_first) {
  static std::atomic<bool> has_run = false;
  std::atexit([] { assert(has_run); });
  std::thread([] { has_run = true; }).detach();
  if (!buggy) pthread_exit(nullptr);
}

PROGRAM(lost_update) {
  int count = 0;
  const auto add = [&] { count = buggy ? count + 1 : 2; };  // both twins race
  together({add, add});
  assert(count == 2);  // <lost_update>
}

PROGRAM(freed_before_the_unlock) {
  struct Job {
    std::mutex mutex;
    volatile bool done = false;  // both twins race on it
  };
  auto* const job = new Job;
  std::thread worker([job] {
    const std::lock_guard lock(job->mutex);
    job->done = true;
  });
  while (!job->done) std::this_thread::yield();
  if (!buggy) const std::lock_guard lock(job->mutex);
  delete job;  // <freed_before_the_unlock>
  worker.join();
}

std::size_t use_stack(std::size_t kibibytes) {
  std::array<volatile char, 4096> frame;
  frame[0] = 1;
  return kibibytes == 0 ? 0 : use_stack(kibibytes - 4) + static_cast<std::size_t>(frame[0]);
}

PROGRAM(stack_overflow) {
  together({[&] { use_stack(buggy ? 64 * 1024 : 1024); }});
}

PROGRAM(crowd) {
  constexpr int size = 130;
  std::atomic<int> first = 0;
  std::atomic<int> second = 0;
  std::vector<std::thread> threads;
  threads.reserve(size);
  for (int index = 1; index < size; ++index) {
    threads.emplace_back([&] {
      first = 1;
      second = 1;
    });
  }
  threads.emplace_back([&] {
    if ((buggy ? first : second) == 1) assert((buggy ? second : first) == 1);
  });
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
