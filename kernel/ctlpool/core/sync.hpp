// SPDX-License-Identifier: MIT
// The seam. Everything that synchronises goes through one template parameter, `Sync`. This is the
// production one; a model checker supplies its own with the same members and runs the same code.
#pragma once

#include <sys/mman.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "thread.hpp"

namespace ctlpool {

using TimePoint = std::chrono::steady_clock::time_point;
inline constexpr TimePoint never = TimePoint::max();

struct StdSync {
  template <class T>
  using Atomic = std::atomic<T>;
  using Mutex = std::mutex;
  using Lock = std::unique_lock<std::mutex>;
  using Thread = detail::PosixThread;

  class Condition {
   public:
    /// False if `deadline` passed. May return true for no reason.
    [[gnu::noinline]] bool wait_until(Lock& lock, TimePoint deadline) {
      if (deadline != never) return native_.wait_until(lock, deadline) != std::cv_status::timeout;
      native_.wait(lock);
      return true;
    }
    void notify_one() noexcept { native_.notify_one(); }
    void notify_all() noexcept { native_.notify_all(); }

   private:
    std::condition_variable native_;
  };

  /// Plain data that threads share. A checker reports two accesses that nothing orders.
  template <class T>
  class Guarded {
   public:
    Guarded() = default;
    explicit Guarded(T value) : value_(std::move(value)) {}
    [[nodiscard]] const T& read() const noexcept { return value_; }
    [[nodiscard]] T& write() noexcept { return value_; }

   private:
    [[no_unique_address]] T value_{};  // lets a neighbour use T's tail padding
  };

  [[nodiscard]] static TimePoint now() noexcept { return std::chrono::steady_clock::now(); }

  /// One pointer that belongs to the calling thread.
  [[nodiscard]] static void*& thread_slot() noexcept {
    thread_local void* slot = nullptr;
    return slot;
  }

  /// How often to look, with pause() in between, before going to sleep.
  [[nodiscard]] static constexpr unsigned spin_rounds() noexcept { return 64; }

  /// One round of a spin that gives up by itself. It soon yields, since the thread that it waits
  /// for may need this very core. But a yield to a stranger loses a whole time slice, which a
  /// sleeper's wake-up would cut short: after one, this thread's spins run out at once for a while.
  [[gnu::noinline]] static void pause(unsigned round) noexcept {
    if (round < busy_rounds) return idle_cpu(4);
    thread_local TimePoint crowded_until;
    const TimePoint start = now();
    if (start < crowded_until) return;
    std::this_thread::yield();
    if (now() - start > std::chrono::milliseconds(1)) {
      crowded_until = start + std::chrono::milliseconds(100);
    }
  }

  /// One round of a wait for another thread's next few instructions. It ends up sleeping, because
  /// a yield never reaches a thread of lower real-time priority.
  [[gnu::cold, gnu::noinline]] static void yield(unsigned round) noexcept {
    if (round < busy_rounds) return idle_cpu(4);
    if (round < 1024) return std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

  /// Leaves a hot cache line to another thread for long enough to do a batch of work.
  [[gnu::noinline]] static void back_off() noexcept {
    const TimePoint end = now() + std::chrono::microseconds(3);
    std::this_thread::yield();
    while (now() < end) idle_cpu(1);  // only if nobody else wanted the core
  }

  /// Null on failure. Mapped, because a heap keeps what is freed below its last live block.
  [[nodiscard]] static void* allocate_block(std::size_t bytes) noexcept {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
#ifdef MAP_POPULATE
    flags |= MAP_POPULATE;  // one system call, not a fault for each page
#endif
    void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return block == MAP_FAILED ? nullptr : block;
  }
  static void free_block(void* block, std::size_t bytes) noexcept { munmap(block, bytes); }

  static constexpr std::size_t block_cells = 1024;  ///< A power of two spares a division.
  static constexpr std::size_t spare_blocks = 16;   ///< Emptied blocks that an idle queue keeps.
  static constexpr std::size_t cache_line = 128;    ///< Two lines, since they prefetch in pairs.

  /// On in every build: each use guards against corruption or a hang.
  static void check(bool holds, const char* message) noexcept {
    if (holds) return;
    std::fprintf(stderr, "ctlpool: %s\n", message);
    std::abort();
  }

  /// Tells a checker that the operation just before it was the named spec action. `value` is the
  /// ctl word after an action on the word, and otherwise the outcome.
  static void step(const char* /*action*/, std::uint64_t /*value*/ = 0) noexcept {}

 private:
  static constexpr unsigned busy_rounds = 8;

  static void idle_cpu(int times) noexcept {
    for (; times != 0; --times) {
#if defined(__x86_64__) || defined(__i386__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("isb");
#endif
    }
  }
};

}  // namespace ctlpool
