// SPDX-License-Identifier: MIT
// A future's shared state that is also its own entry in the delay queue.
#pragma once

#include <cstdint>
#include <exception>
#include <utility>

#include "../pool/duration.hpp"
#include "../pool/pool.hpp"
#include "../queues/delay.hpp"
#include "future_state.hpp"

namespace ctlpool {

/// What a fixed-rate task does about runs that fell due while it could not run.
enum class Missed : std::uint8_t {
  catch_up,  ///< Runs them all, back to back. The JDK's way.
  skip,      ///< Goes on at the next time on its original grid.
};

/// What a periodic task does after a run throws. Either way, on_error is told.
enum class AfterError : std::uint8_t {
  stop,   ///< Ends, with the exception in its future.
  go_on,  ///< Runs again as planned.
};

struct Periodic {
  Missed missed = Missed::catch_up;
  AfterError after_error = AfterError::stop;
};

namespace detail {

struct Schedule {
  enum class Kind : std::uint8_t { once, once_without_future, fixed_rate, fixed_delay };

  Kind kind;
  TimePoint first;
  Duration period{};
  Periodic choices{};

  [[nodiscard]] bool repeats() const noexcept { return kind >= Kind::fixed_rate; }

  /// When the run that follows the one due at `last`, which ended at `now`, is due.
  [[nodiscard]] TimePoint next(TimePoint last, TimePoint now) const noexcept {
    if (kind == Kind::fixed_delay) return deadline_after(now, period);
    const bool skips = choices.missed == Missed::skip && now > last;
    return deadline_after(skips ? now - (now - last) % period : last, period);
  }
};

template <class Sync, class Result, class Body>
class TimerState final : public FutureTask<Sync, Result, Body>, public Timer<Task> {
 public:
  template <class F>
  TimerState(Ref<PoolLink<Sync>> link, F&& body, const Schedule& schedule)
      : FutureTask<Sync, Result, Body>(std::move(link), std::forward<F>(body)),
        schedule_(schedule),
        due_(schedule.first.time_since_epoch().count()) {}

  void move_into(Task& slot) noexcept override {
    TaskAccess::adopt(slot, *this);
    TaskAccess::stamp(slot, ticks(next_due()));
  }

  [[nodiscard]] TimePoint next_due() const noexcept override {
    return repeats() ? TimePoint(TimePoint::duration(due_.load())) : schedule_.first;
  }

  [[nodiscard]] bool is_periodic() const noexcept override { return schedule_.repeats(); }

  void finish() noexcept override {
    // On a worker, so the pool is alive and the pointer is not changing.
    Timers& pool = *static_cast<Timers*>(this->link_->pool.read());
    const bool threw = this->ending_.read().error != nullptr;
    if (threw && schedule_.kind != Schedule::Kind::once) {
      pool.settings.report(this->ending_.read().error);
    }
    if (!repeats()) return FutureCore<Sync>::finish();
    if (threw && schedule_.choices.after_error == AfterError::stop) {
      return this->end_series(true, CancelReason::cancelled);
    }
    const TimePoint due = schedule_.next(next_due(), Sync::now());
    due_.store(due.time_since_epoch().count());
    queue_again(pool, due);
  }

 private:
  using Timers = Pool<Sync, DelayQueue<Sync, Task>>;

  [[nodiscard]] bool repeats() const noexcept override { return schedule_.repeats(); }

  /// Only now can another run begin, so runs never overlap. A next run that is cancelled before it
  /// is queued still counts as one submitted and one cancelled.
  void queue_again(Timers& pool, TimePoint due) noexcept {
    if (!this->advance(Phase::running, Phase::queued)) {
      pool.accepted_directly.increment();
      pool.link->cancelled.increment();
      return this->end_series(false, CancelReason::cancelled);
    }
    this->retain();
    Offer offer = Offer::closed;
    const std::exception_ptr error = capture([&] { offer = pool.queue.offer_again(due, *this); });
    if (offer == Offer::closed) {
      if (error) pool.settings.report(error);
      pool.accepted_directly.increment();
      this->drop(error ? CancelReason::dropped : CancelReason::shutdown, error,
                 &pool.link->cancelled);
      return this->release();
    }
    if (offer == Offer::accepted) pool.wake_if_nobody_searches();
    // A cancel() since the CAS above may have looked in the queue too early.
    if (this->phase() >= Phase::settling) withdraw_from(pool);
  }

  /// On any thread, even while the pool is being destroyed: the link's mutex holds that off.
  void leave_queue() noexcept override {
    const typename Sync::Lock lock(this->link_->mutex);
    if (void* pool = this->link_->pool.read()) withdraw_from(*static_cast<Timers*>(pool));
  }

  void withdraw_from(Timers& pool) noexcept {
    if (!pool.queue.remove(*this)) return;
    this->release();  // the queue's share; the caller has another
    // A worker that sleeps for the sake of this timer may now have to time out, or to shut down.
    if (pool.queue.empty()) pool.wake_if_nobody_searches();
  }

  const Schedule schedule_;
  typename Sync::template Atomic<TimePoint::rep> due_;  // atomic for Future::delay()
};

}  // namespace detail
}  // namespace ctlpool
