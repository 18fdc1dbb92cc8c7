// SPDX-License-Identifier: MIT
// An unbounded queue of timers, earliest first. It holds the timers themselves, so that one can
// be removed the moment it is cancelled, and a periodic one can come back without an allocation.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "../base/subject.hpp"
#include "../core/sync.hpp"
#include "concept.hpp"
#include "heap.hpp"

namespace ctlpool::detail {

template <class T>
class Timer : public HeapNode {
 public:
  Timer() = default;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  /// Passes the queue's share of this timer on to the empty `slot`.
  virtual void move_into(T& slot) noexcept = 0;
  [[nodiscard]] virtual bool is_periodic() const noexcept = 0;
  /// Tells a checker of a step that is about this timer.
  virtual void step(const char* /*action*/, std::uint64_t /*value*/) const noexcept = 0;

 protected:
  ~Timer() = default;
};

template <class Sync, class T>
class DelayQueue : public LockedHeap<Sync> {
 public:
  static constexpr bool has_delays = true;
  using Cursor = typename LockedHeap<Sync>::Cursor;

  class Claim {
   public:
    Claim() noexcept = default;
    explicit Claim(HeapNode* timer) noexcept : timer_(static_cast<Timer<T>*>(timer)) {}
    explicit operator bool() const noexcept { return timer_ != nullptr; }
    void take(T& into) noexcept { timer_->move_into(into); }

   private:
    Timer<T>* timer_ = nullptr;
  };

  DelayQueue() = default;
  DelayQueue(const DelayQueue&) = delete;
  DelayQueue& operator=(const DelayQueue&) = delete;
  ~DelayQueue() {
    remove_if([](const Timer<T>&, TimePoint) { return true; }, [](T&) {}, "Timer.Destroy");
  }

  /// Both throw std::bad_alloc, having changed nothing, if memory runs out.
  Offer offer(TimePoint due, Timer<T>& timer) {
    return push_unless("Timer.Offer", this->is_closed_, due, timer);
  }

  /// For a periodic timer's next run. It passes close(), but not seal(). The caller holds a permit,
  /// so the pool cannot be terminating.
  Offer offer_again(TimePoint due, Timer<T>& timer) {
    return push_unless("Timer.OfferAgain", is_sealed_, due, timer);
  }

  void seal() noexcept {
    const Lock lock(this->mutex_);
    is_sealed_.write() = true;
    timer_step<Sync>("Timer.Seal");
  }

  [[nodiscard]] Claim claim(Cursor& /*cursor*/) noexcept {
    const TimePoint now = Sync::now();
    timer_step<Sync>("Timer.ReadClock", rank_of(now));
    return pop_due_by("Timer.Claim", now);
  }
  [[nodiscard]] Claim evict() noexcept { return pop_due_by("Timer.Evict", never); }

  /// Converts to false if `timer` is not in the queue.
  [[nodiscard]] Claim remove(Timer<T>& timer) noexcept {
    const Lock lock(this->mutex_);
    Heap<Sync>& heap = this->heap_.write();
    const bool is_queued = timer.position != HeapNode::nowhere;
    step("Timer.Withdraw", is_queued, timer);
    if (!is_queued) return Claim();
    heap.remove(timer);
    return Claim(&timer);
  }

  /// Removes each timer for which `matches(timer, due)` holds; then, with no lock held, calls
  /// `dispose(item)` for each.
  template <class Matches, class Dispose>
  void remove_if(Matches matches, Dispose dispose, const char* action = "Timer.Sweep") noexcept {
    Lock lock(this->mutex_);
    HeapNode* removed = this->heap_.write().remove_if([&](HeapNode& node, std::int64_t rank) {
      return matches(static_cast<const Timer<T>&>(node), due_at(rank));
    });
    timer_step<Sync>(action, this->heap_.read().size());
    lock.unlock();
    while (removed != nullptr) {
      T item;
      Claim(std::exchange(removed, removed->next)).take(item);
      dispose(item);
    }
  }

  [[nodiscard]] std::optional<TimePoint> next_due() const noexcept {
    const Lock lock(this->mutex_);
    const Heap<Sync>& heap = this->heap_.read();
    return heap.empty() ? std::nullopt : std::optional(due_at(heap.top_rank()));
  }

  [[nodiscard]] bool has_one_before(std::uint64_t arrival) const noexcept {
    const Lock lock(this->mutex_);
    return !this->heap_.read().empty() && this->heap_.read().top_arrival() < arrival;
  }

 private:
  using Lock = typename Sync::Lock;
  using Flag = typename Sync::template Guarded<bool>;

  static TimePoint due_at(std::int64_t rank) noexcept {
    return TimePoint(TimePoint::duration(rank));
  }

  static std::int64_t rank_of(TimePoint due) noexcept { return due.time_since_epoch().count(); }

  /// Without a checker there is no call.
  static void step([[maybe_unused]] const char* action, [[maybe_unused]] std::int64_t value,
                   [[maybe_unused]] const HeapNode& timer) noexcept {
    if constexpr (NamingSync<Sync>) {
      static_cast<const Timer<T>&>(timer).step(action, static_cast<std::uint64_t>(value));
    }
  }

  Offer push_unless(const char* action, const Flag& is_refused, TimePoint due, Timer<T>& timer) {
    const Lock lock(this->mutex_);
    step(action, rank_of(due), timer);
    if (is_refused.read()) return Offer::closed;
    this->heap_.write().push(rank_of(due), timer);
    return timer.position == 0 ? Offer::accepted : Offer::accepted_behind;
  }

  Claim pop_due_by(const char* action, TimePoint time) noexcept {
    const Lock lock(this->mutex_);
    Heap<Sync>& heap = this->heap_.write();
    if (heap.empty() || due_at(heap.top_rank()) > time) {
      timer_step<Sync>(action, false);
      return Claim();
    }
    HeapNode& first = heap.top();
    heap.remove(first);
    step(action, true, first);
    return Claim(&first);
  }

  Flag is_sealed_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
