// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/os/compiler.hpp"
#include "../core/sync.hpp"

namespace ctlpool::detail {

/// Where submitters wait for a full pool. It is an EventCount that can also wake just one: each
/// free slot becomes a ticket, which any waiter may take, and which obliges it to try again.
///
/// A waiter sets `waiters_` and then tries; whoever makes room then reads `waiters_`.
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

  /// For one free slot, or one free worker.
  void offer_one() noexcept {
    if (has_taker()) wake_one();
  }

  /// The two halves of offer_one(), for a caller that must release a lock between them.
  [[nodiscard]] bool has_taker() const noexcept { return has("RoomOffer", Waiters::unserved); }

  CTLPOOL_RARE void wake_one() noexcept {
    Lock lock(mutex_);
    if (counts_.read().unserved == 0) return publish("RoomTicket");
    --counts_.write().unserved;
    ++counts_.write().tickets;
    publish("RoomTicket");
    lock.unlock();
    changed_.notify_one();
  }

  /// For a change that concerns every waiter, or one in particular. A ticket would not do for that
  /// one, since a newcomer may take it.
  void wake_all() noexcept {
    if (has("RoomOfferAll", Waiters::served)) wake_everyone();
  }

 private:
  using Lock = typename Sync::Lock;

  /// Each waiter of this epoch is matched by one of `unserved` or one of `tickets`.
  struct Counts {
    std::size_t unserved = 0;
    std::size_t tickets = 0;
    std::uint64_t epoch = 0;
  };

  enum class Waiters : std::uint8_t { none, served, unserved };

  class Waiter {
   public:
    CTLPOOL_NOINLINE explicit Waiter(Room& room) : room_(room) {
      const Lock lock(room.mutex_);
      epoch_ = room.join();
    }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;

    CTLPOOL_NOINLINE ~Waiter() {
      if (has_left_) return;
      const Lock lock(room_.mutex_);
      room_.leave(epoch_);
    }

    /// False if the deadline came first.
    CTLPOOL_NOINLINE bool sleep(TimePoint deadline) {
      Lock lock(room_.mutex_);
      for (bool in_time = true; !room_.take_turn(epoch_);) {
        if (!in_time) return false;
        in_time = room_.changed_.wait_until(lock, deadline);
      }
      has_left_ = true;
      return true;
    }

   private:
    Room& room_;
    std::uint64_t epoch_;
    bool has_left_ = false;
  };

  [[nodiscard]] bool has(const char* action, Waiters least) const noexcept {
    const bool has_such = waiters_.load() >= least;
    Sync::step(action, has_such);
    return has_such;
  }

  // From here to publish(), the caller holds mutex_.

  /// Returns the epoch.
  std::uint64_t join() noexcept {
    ++counts_.write().unserved;
    publish("RoomJoin");
    return counts_.read().epoch;
  }

  /// Whether everyone has been woken, or else it got a ticket.
  bool take_turn(std::uint64_t epoch) noexcept {
    Counts& counts = counts_.write();
    if (counts.epoch == epoch) {
      if (counts.tickets == 0) return false;
      --counts.tickets;
    }
    publish("RoomWoken");
    return true;
  }

  /// It leaves a ticket to the others, if there are any without.
  void leave(std::uint64_t epoch) noexcept {
    Counts& counts = counts_.write();
    if (counts.epoch == epoch) {
      if (counts.unserved != 0) {
        --counts.unserved;
      } else {
        --counts.tickets;
      }
    }
    publish("RoomLeave");
  }

  void publish(const char* action) noexcept {
    const Counts counts = counts_.read();
    const Waiters otherwise = counts.tickets != 0 ? Waiters::served : Waiters::none;
    waiters_.store(counts.unserved != 0 ? Waiters::unserved : otherwise);
    Sync::step(action, counts.unserved + (std::uint64_t{counts.tickets} << 32U));
  }

  CTLPOOL_RARE void wake_everyone() noexcept {
    Lock lock(mutex_);
    counts_.write() = {.epoch = counts_.read().epoch + 1};
    publish("RoomWakeAll");
    lock.unlock();
    changed_.notify_all();
  }

  typename Sync::template Atomic<Waiters> waiters_{Waiters::none};  // written under mutex_
  typename Sync::Mutex mutex_;
  typename Sync::Condition changed_;
  typename Sync::template Guarded<Counts> counts_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
