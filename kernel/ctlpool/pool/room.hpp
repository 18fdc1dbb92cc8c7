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

  /// For one free slot, or one free worker.
  void offer_one() noexcept {
    if (has_taker()) wake_one();
  }

  /// The two halves of offer_one(), for a caller that must release a lock between them.
  [[nodiscard]] bool has_taker() const noexcept { return is_wanted("RoomOffer"); }

  CTLPOOL_RARE void wake_one() noexcept {
    Lock lock(mutex_);
    if (counts_.read().unserved == 0) return tell("RoomTicket");
    set_unserved(counts_.read().unserved - 1);
    ++counts_.write().tickets;
    tell("RoomTicket");
    lock.unlock();
    changed_.notify_one();
  }

  /// For a change that any waiter will see, and pass on. It leaves out those that have a ticket.
  void wake_all() noexcept {
    if (is_wanted("RoomOfferAll")) wake_everyone();
  }

  /// For a change that concerns one in particular, whose ticket a newcomer might take.
  CTLPOOL_RARE void wake_everyone() noexcept {
    Lock lock(mutex_);
    set_unserved(0);
    counts_.write() = {.epoch = counts_.read().epoch + 1};
    tell("RoomWakeAll");
    lock.unlock();
    changed_.notify_all();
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

  [[nodiscard]] bool is_wanted(const char* action) const noexcept {
    const bool wanted = wanted_.load();
    Sync::step(action, wanted);
    return wanted;
  }

  // From here to set_unserved(), the caller holds mutex_.

  /// Returns the epoch.
  std::uint64_t join() noexcept {
    set_unserved(counts_.read().unserved + 1);
    tell("RoomJoin");
    return counts_.read().epoch;
  }

  /// Whether everyone has been woken, or else it got a ticket.
  bool take_turn(std::uint64_t epoch) noexcept {
    Counts& counts = counts_.write();
    if (counts.epoch == epoch) {
      if (counts.tickets == 0) return false;
      --counts.tickets;
    }
    tell("RoomWoken");
    return true;
  }

  /// It leaves a ticket to the others, if there are any without.
  void leave(std::uint64_t epoch) noexcept {
    Counts& counts = counts_.write();
    if (counts.epoch == epoch) {
      if (counts.unserved != 0) {
        set_unserved(counts.unserved - 1);
      } else {
        --counts.tickets;
      }
    }
    tell("RoomLeave");
  }

  void tell(const char* action) const noexcept {
    const Counts& counts = counts_.read();
    Sync::step(action, counts.unserved + (std::uint64_t{counts.tickets} << 32U));
  }

  void set_unserved(std::size_t unserved) noexcept {
    counts_.write().unserved = unserved;
    wanted_.store(unserved != 0);
  }

  typename Sync::template Atomic<bool> wanted_{false};  // written under mutex_
  typename Sync::Mutex mutex_;
  typename Sync::Condition changed_;
  typename Sync::template Guarded<Counts> counts_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
