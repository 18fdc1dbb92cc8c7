// SPDX-License-Identifier: MIT
// Every way out of the queue. Each offers the room that it makes, and unless a permit is held for
// the entry, has the Duty to try to terminate.
#pragma once

#include <cstddef>
#include <utility>

#include "../core/os/compiler.hpp"
#include "../task/task.hpp"
#include "duty.hpp"
#include "pool.hpp"

namespace ctlpool::detail {

template <class Sync, class Queue>
class Backlog {
 public:
  using Cursor = typename Queue::Cursor;

  explicit Backlog(Pool<Sync, Queue>& pool) noexcept : pool_(pool) {}

  /// For a worker, whose permit holds off termination.
  [[nodiscard]] bool take(Cursor& cursor, BusyFlag<Sync>& busy, Task& into) const noexcept {
    auto claim = pool_.queue_.claim(cursor);
    if (!claim) return false;
    busy.set();
    claim.take(into);
    pool_.tell("takes", into);
    offer_slot();
    return true;
  }

  /// Removes the first entry, due or not; false if there is none. `into` gets its task, which is
  /// then no longer the pool's, or stays empty for a husk. A `lock` is released before the move.
  [[nodiscard]] CTLPOOL_NOINLINE bool evict(Duty<Sync, Queue>& duty, Task& into,
                                            typename Sync::Lock* lock = nullptr) const noexcept {
    auto claim = pool_.queue_.evict();
    if (lock != nullptr) lock->unlock();
    return disown(claim, duty, into);
  }

  [[nodiscard]] bool evict_oldest(Duty<Sync, Queue>& duty, Task& into) const noexcept {
    return disown(pool_.queue_.evict_oldest(), duty, into);
  }

  /// By whoever has won a queued task and not its entry. Purging only when a fixed share of the
  /// entries are husks makes each cost a constant.
  void note_husk() const noexcept {
    constexpr std::size_t entries_per_husk = 16;
    const std::size_t husks = pool_.queue_.husks().add();
    if (husks > Sync::few_entries && husks >= pool_.queue_.size() / entries_per_husk) purge();
    offer_slot();
  }

  /// By whoever has taken an entry and found its task spent.
  void forget_husk() const noexcept {
    if constexpr (!Queue::has_delays) pool_.queue_.husks().remove();
  }

  /// It owes nothing. The room was offered with each husk; and a task can be won only after its
  /// submit has returned, by when a permit is held for it.
  CTLPOOL_RARE std::size_t purge() const noexcept {
    const std::size_t husks = pool_.queue_.purge([](Task& task) {
      const Tracked* tracked = TaskAccess::tracked(task);
      return tracked != nullptr && tracked->is_spent();
    });
    trim();
    return husks;
  }

  /// After an offer found the queue full: whether another would not.
  [[nodiscard]] bool make_room() const noexcept {
    auto& queue = pool_.queue_;
    if (queue.capacity() <= Sync::few_entries && queue.husks().count() != 0) purge();
    return queue.has_room();
  }

  /// Whether `timer` was queued. If so, the queue's share of it is now the caller's. A timer always
  /// has a worker, which may now have to time out or to shut down, and will then try to terminate.
  [[nodiscard]] bool withdraw(Timer<Task>& timer) const noexcept {
    if (!pool_.queue_.remove(timer)) return false;
    const bool was_last = pool_.queue_.empty();
    pool_.step_if_timed("Timer.CheckQueue", was_last);
    // A searcher is no help: it may be on its way out, and passes the duty on only for a timer.
    if (was_last && pool_.idle.load("Timer.ReadIdle").has_sleeper()) pool_.wake_one();
    return true;
  }

  /// Whether `entry` was in the overflow. If so it has left, and its item is destroyed.
  [[nodiscard]] bool withdraw(OverflowEntry<Task>& entry) const noexcept {
    if (!pool_.queue_.withdraw(entry)) return false;
    const Task husk = std::move(entry.item);
    Duty(pool_).incur();
    return true;
  }

  /// Cancels each timer for which `matches(timer, due)` holds. The caller owes sleepers a wake-up.
  template <class Matches>
  void cancel_timers(Duty<Sync, Queue>& duty, Matches matches) const noexcept {
    duty.incur();
    pool_.queue_.remove_if(matches, [&](Task& task) {
      if (TaskAccess::tracked(task)->disown()) pool_.link->cancelled.increment();
      drop(task, CancelReason::shutdown);
    });
  }

  /// Keeps periodic timers from coming back.
  void seal() const noexcept { pool_.queue_.seal(); }

  void trim() const noexcept {
    if (pool_.queue_.has_surplus()) pool_.queue_.trim();
  }

 private:
  template <class Claim>
  CTLPOOL_RARE bool disown(Claim claim, Duty<Sync, Queue>& duty, Task& into) const noexcept {
    if (!claim) return false;
    duty.incur();
    claim.take(into);
    pool_.tell("evicts", into);
    if (Tracked* tracked = TaskAccess::tracked(into); tracked != nullptr && !tracked->disown()) {
      forget_husk();
      into = Task();
    }
    offer_slot();
    return true;
  }

  void offer_slot() const noexcept {
    if (pool_.queue_.is_bounded()) pool_.link->room.offer_one();
  }

  Pool<Sync, Queue>& pool_;
};

/// An entry that is not in the overflow is in the queue, or in a worker's hands. A FIFO cannot
/// let go of one, so it stays behind as a husk.
template <class Sync, class Queue>
void LinkTo<Sync, Queue>::take_back(OverflowEntry<Task>* entry) noexcept {
  visit([&](Pool<Sync, Queue>& pool) {
    if (entry != nullptr && Backlog(pool).withdraw(*entry)) return;
    if constexpr (!Queue::has_delays) Backlog(pool).note_husk();
  });
}

}  // namespace ctlpool::detail
