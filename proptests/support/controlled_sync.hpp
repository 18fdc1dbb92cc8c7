// SPDX-License-Identifier: MIT
// Real threads on a clock that the test moves, one of which the test can stop at any protocol step.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <new>
#include <stdexcept>
#include <thread>

#include "harness.hpp"

namespace test {

enum class Role { worker, driver, caller };

/// Stops the first thread of one role that reaches the chosen step, so that the test can act in
/// the gap. The thread goes on when the Pause ends, or as soon as another has to wait for it.
class Pause {
 public:
  static inline thread_local Role own_role = Role::worker;

  Pause(Role role, int step) {
    own_role = Role::driver;
    role_ = role;
    was_reached_ = false;
    steps_left_ = step;
  }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { end(); }

  /// False if `is_past()` came true first: the thread has fewer steps. It must take no pool lock.
  [[nodiscard]] static bool is_reached_before(const std::function<bool()>& is_past) {
    if (!eventually([&] { return was_reached_ || is_past(); })) {
      throw std::runtime_error("the thread neither reached the step nor finished");
    }
    return was_reached_;
  }

  [[nodiscard]] static bool is_holding() { return is_holding_; }

  static void end() {
    steps_left_ = 0;
    release();
  }

  static void release() {
    if (is_holding_.exchange(false)) is_holding_.notify_all();
  }

  static void on_step() {
    if (own_role != role_ || steps_left_ <= 0 || --steps_left_ != 0) return;
    is_holding_ = true;
    was_reached_ = true;
    is_holding_.wait(true);
  }

 private:
  static inline std::atomic<Role> role_{Role::worker};
  static inline std::atomic<int> steps_left_{0};
  static inline std::atomic<bool> was_reached_{false};
  static inline std::atomic<bool> is_holding_{false};
};

struct ControlledSync : StdSync {
  static inline std::atomic<TimePoint> time{TimePoint(1h)};
  static inline std::atomic<int> waiters{0};  ///< Threads that are waiting on a condition.
  static inline std::atomic<int> wake_ups{0};
  static inline std::atomic<int> heap_trims{0};
  static inline std::atomic<std::size_t> block_bytes{0};

  static void advance(Duration span) { time = time.load() + span; }
  [[nodiscard]] static TimePoint now() noexcept { return time; }

  class Lock : public StdSync::Lock {
   public:
    explicit Lock(Mutex& mutex) : StdSync::Lock(mutex, std::defer_lock) { lock(); }
    void lock() {
      while (!try_lock()) {
        Pause::release();
        std::this_thread::sleep_for(20us);
      }
    }
  };

  class Condition : public StdSync::Condition {
   public:
    /// A timed wait polls the test's clock, which callers see as spurious wake-ups.
    bool wait_until(Lock& lock, TimePoint deadline) {
      if (now() >= deadline) return false;
      if (Pause::own_role == Role::driver) Pause::release();
      ++waiters;
      if (deadline == never) {
        StdSync::Condition::wait_until(lock, never);
      } else {
        lock.unlock();
        std::this_thread::sleep_for(100us);
        lock.lock();
      }
      ++wake_ups;
      --waiters;
      return now() < deadline;
    }
  };

  [[nodiscard]] static constexpr unsigned spin_rounds() noexcept { return 2; }

  static void yield(unsigned round) noexcept {
    Pause::release();
    StdSync::yield(round);
  }

  static void step(const char* /*action*/, std::uint64_t /*value*/ = 0) noexcept {
    Pause::on_step();
  }

  /// From operator new, where blocks can be counted, failed and watched by AddressSanitizer.
  [[nodiscard]] static void* allocate_block(std::size_t bytes) noexcept {
    void* block = operator new(bytes, std::nothrow);
    if (block != nullptr) block_bytes += bytes;
    return block;
  }
  static void trim_heap() noexcept {
    ++heap_trims;
    StdSync::trim_heap();
  }
  static void free_block(void* block, std::size_t bytes) noexcept {
    block_bytes -= bytes;
    operator delete(block);
  }
};

using ControlledPool = BasicThreadPool<ControlledSync>;
using ControlledTimers = BasicScheduledPool<ControlledSync>;

[[nodiscard]] inline bool has_waiters(int count) {
  return eventually([&] { return ControlledSync::waiters == count; });
}

/// A call into the pool from a thread of its own.
class Caller {
 public:
  explicit Caller(const Action& call)
      : thread_([this, call] {
          Pause::own_role = Role::caller;
          error_ = detail::capture(call);
          has_returned_ = true;
        }) {}

  [[nodiscard]] bool has_returned() const { return has_returned_; }

  /// Waits for the call, and throws what it threw.
  void join() {
    thread_.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
  std::atomic<bool> has_returned_{false};
  std::jthread thread_;
};

}  // namespace test
