// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>

#include "../core/os/compiler.hpp"
#include "../core/sync.hpp"

namespace ctlpool::detail {

/// Whether its steps are actions of the pool's spec.
enum class Steps : std::uint8_t { silent, reported };

/// Waits for a condition that is changed without this object's lock. While nobody waits, telling
/// it of a change costs one load.
///
/// The waiter sets `wanted_` and then reads the condition; the changer writes the condition and
/// then reads `wanted_`. Both sides must be seq_cst, or share a lock, so that one sees the other.
template <class Sync, Steps Mode = Steps::silent>
class EventCount {
 public:
  /// Whether `holds()` became true by `deadline`. It is called with no lock held.
  template <class Predicate>
  bool await(Predicate holds, TimePoint deadline) {
    for (;;) {
      const std::uint64_t seen = subscribe();
      if (holds()) return true;
      typename Sync::Lock lock(mutex_);
      while (epoch_.read() == seen) {
        if (!changed_.wait_until(lock, deadline)) break;
      }
      const bool changed = epoch_.read() != seen;
      if (changed) step("Notified");
      lock.unlock();
      // Changes that keep coming must not carry the waiter past its deadline.
      if (!changed || (deadline != never && Sync::now() >= deadline)) return holds();
    }
  }

  /// The caller keeps this object alive until the call returns.
  void notify() noexcept {
    const bool has_waiters = is_wanted();
    step("Notify", has_waiters);
    if (has_waiters) wake_waiters();
  }

  /// Whether somebody has begun to wait since the last notify().
  [[nodiscard]] bool is_wanted() const noexcept { return wanted_.load(); }

 private:
  static void step([[maybe_unused]] const char* action,
                   [[maybe_unused]] bool value = false) noexcept {
    if constexpr (Mode == Steps::reported) Sync::step(action, value);
  }

  CTLPOOL_NOINLINE std::uint64_t subscribe() {
    const typename Sync::Lock lock(mutex_);
    wanted_.store(true);
    step("Subscribe");
    return epoch_.read();
  }

  CTLPOOL_RARE void wake_waiters() noexcept {
    typename Sync::Lock lock(mutex_);
    wanted_.store(false);
    step("NotifyAll");
    ++epoch_.write();
    lock.unlock();  // or a waiter that takes this thread's CPU would block on it
    changed_.notify_all();
  }

  typename Sync::template Atomic<bool> wanted_{false};  // written under mutex_
  typename Sync::Mutex mutex_;
  typename Sync::Condition changed_;
  typename Sync::template Guarded<std::uint64_t> epoch_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
