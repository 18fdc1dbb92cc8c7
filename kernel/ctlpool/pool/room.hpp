// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/sync.hpp"

namespace ctlpool::detail {

/// Where submitters wait for a full pool. It is an EventCount that can also wake just one: each
/// free slot becomes a ticket, which any waiter may take, and which obliges it to try again.
///
/// A waiter sets `wanted_` and then tries; whoever makes room then reads `wanted_`.
template <class Sync>
class Room {
 public:
  /// Whether `is_decided()` became true by `deadline`. It is called with no lock held. If the
  /// caller then leaves the room unused, it owes offer_one().
  template <class Predicate>
  bool await(Predicate is_decided, TimePoint deadline) {
    for (;;) {
      Waiter waiter(*this);
      if (is_decided()) return true;
      const bool was_woken = waiter.sleep(deadline);
      // Slots that others keep taking must not carry the waiter past its deadline.
      if (!was_woken || (deadline != never && Sync::now() >= deadline)) return is_decided();
    }
  }

  [[nodiscard]] bool is_wanted() const noexcept { return wanted_.load(); }

  /// For one free slot, or one free worker.
  void offer_one() noexcept {
    if (is_wanted()) wake_one();
  }

  /// For a change that concerns every waiter, or one in particular.
  void wake_all() noexcept {
    if (is_wanted()) wake_everyone();
  }

 private:
  using Lock = typename Sync::Lock;

  /// Each waiter of this epoch is matched by one of `unserved` or one of `tickets`.
  struct Counts {
    std::size_t unserved = 0;
    std::size_t tickets = 0;
    std::uint64_t epoch = 0;
  };

  class Waiter {
   public:
    [[gnu::noinline]] explicit Waiter(Room& room) : room_(room) {
      const Lock lock(room.mutex_);
      epoch_ = room.counts_.read().epoch;
      room.set_unserved(room.counts_.read().unserved + 1);
    }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;

    /// It leaves a ticket to the others, if there are any without.
    [[gnu::noinline]] ~Waiter() {
      if (has_left_) return;
      const Lock lock(room_.mutex_);
      Counts& counts = room_.counts_.write();
      if (counts.epoch != epoch_) return;
      if (counts.unserved != 0) {
        room_.set_unserved(counts.unserved - 1);
      } else {
        --counts.tickets;
      }
    }

    /// False if the deadline came first.
    [[gnu::noinline]] bool sleep(TimePoint deadline) {
      Lock lock(room_.mutex_);
      for (bool in_time = true;; in_time = room_.changed_.wait_until(lock, deadline)) {
        Counts& counts = room_.counts_.write();
        if (counts.epoch != epoch_) break;
        if (counts.tickets != 0) {
          --counts.tickets;
          break;
        }
        if (!in_time) return false;
      }
      has_left_ = true;
      return true;
    }

   private:
    Room& room_;
    std::uint64_t epoch_;
    bool has_left_ = false;
  };

  void set_unserved(std::size_t unserved) noexcept {
    counts_.write().unserved = unserved;
    wanted_.store(unserved != 0);
  }

  [[gnu::cold, gnu::noinline]] void wake_one() noexcept {
    Lock lock(mutex_);
    if (counts_.read().unserved == 0) return;
    set_unserved(counts_.read().unserved - 1);
    ++counts_.write().tickets;
    lock.unlock();
    changed_.notify_one();
  }

  [[gnu::cold, gnu::noinline]] void wake_everyone() noexcept {
    Lock lock(mutex_);
    set_unserved(0);
    counts_.write() = {.epoch = counts_.read().epoch + 1};
    lock.unlock();
    changed_.notify_all();
  }

  typename Sync::template Atomic<bool> wanted_{false};  // written under mutex_
  typename Sync::Mutex mutex_;
  typename Sync::Condition changed_;
  typename Sync::template Guarded<Counts> counts_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
