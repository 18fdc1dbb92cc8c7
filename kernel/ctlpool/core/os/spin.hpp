// SPDX-License-Identifier: MIT
// Waiting on the CPU. No spin that could end in a sleep yields: on a busy machine a yield hands a
// stranger a whole time slice, which no wake-up cuts short.
#pragma once

#include <chrono>
#include <thread>

namespace ctlpool::detail::os {

/// A spin pays only while the thread that it waits for has a CPU of its own. After spins in vain,
/// ever more are skipped, until only a rare pair tests whether that has changed. It takes a pair,
/// because the first finds the other thread asleep.
class SpinRecord {
 public:
  [[nodiscard]] bool allows_spin() noexcept {
    if (skips_left_ == 0) return true;
    --skips_left_;
    return false;
  }

  void note(bool has_paid) noexcept {
    if (has_paid) {
      is_retry_ = false;
      skips_ -= (skips_ + 7) / 8;
    } else if (is_retry_ = !is_retry_; !is_retry_) {
      skips_ = skips_ < most_skips / 4 ? 4 * skips_ + 4 : most_skips;
      skips_left_ = skips_;
    }
  }

 private:
  static constexpr unsigned most_skips = 256;

  unsigned skips_ = 0;
  unsigned skips_left_ = 0;
  bool is_retry_ = false;
};

struct Spinning {
  using SpinRecord = os::SpinRecord;

  [[nodiscard]] static SpinRecord& caller_spins() noexcept {
    thread_local SpinRecord record;
    return record;
  }

  /// Some tens of microseconds, which outlasts another thread's wake-up.
  [[nodiscard]] static constexpr unsigned spin_rounds() noexcept { return 512; }

  static void pause(unsigned /*round*/) noexcept { idle_cpu(4); }

  [[gnu::noinline]] static void back_off() noexcept {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point end = Clock::now() + std::chrono::microseconds(3);
    while (Clock::now() < end) idle_cpu(4);
  }

  /// In the end by sleeping, because the system's yield never reaches a thread of lower real-time
  /// priority.
  [[gnu::cold, gnu::noinline]] static void yield(unsigned round) noexcept {
    if (round < 8) return idle_cpu(4);
    if (round < 1024) return std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

 private:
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

}  // namespace ctlpool::detail::os
