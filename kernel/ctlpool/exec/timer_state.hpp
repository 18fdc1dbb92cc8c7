// SPDX-License-Identifier: MIT
// A future's shared state that is also its own entry in the delay queue.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <utility>

#include "../base/duration.hpp"
#include "../pool/admission.hpp"
#include "../pool/backlog.hpp"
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
  using Base = FutureTask<Sync, Result, Body>;
  using Timers = Pool<Sync, DelayQueue<Sync, Task>>;
  using Link = LinkTo<Sync, DelayQueue<Sync, Task>>;

 public:
  template <class F>
  TimerState(Link& link, F&& body, const Schedule& schedule)
      : Base(Ref<PoolLink<Sync>>::to(link), std::forward<F>(body)),
        schedule_(schedule),
        due_(schedule.first.time_since_epoch().count()) {
    this->subject_.step("Timer.New", schedule.repeats());
  }

  void move_into(Task& slot) noexcept override {
    TaskAccess::adopt(slot, *this);
    TaskAccess::stamp(slot, ticks(next_due()));
  }

  [[nodiscard]] TimePoint next_due() const noexcept override {
    return repeats() ? TimePoint(TimePoint::duration(due_.load())) : schedule_.first;
  }

  [[nodiscard]] bool is_periodic() const noexcept override { return schedule_.repeats(); }

  void step(const char* action, std::uint64_t value) const noexcept override {
    this->subject_.step(action, value);
  }

  [[nodiscard]] bool repeats() const noexcept override { return schedule_.repeats(); }

  [[nodiscard]] std::exception_ptr run_body(const StopToken& pool_token) noexcept override {
    if (!TakesToken<Body> || !repeats()) return Base::run_body(pool_token);
    StopToken series_token;
    pool_link().visit([&](Timers& pool) { series_token = pool.series_stop.get_token(); });
    const StopCallback<typename Base::PassOnStop> on_destruction(series_token,
                                                                 typename Base::PassOnStop{*this});
    return Base::run_body(pool_token);
  }

  void conclude() noexcept override {
    if (this->ending_.read().error && schedule_.kind != Schedule::Kind::once) {
      pool_link().visit([&](Timers& pool) { pool.hooks.report(this->ending_.read().error); });
    }
    if (!repeats()) Base::conclude();
  }

  [[nodiscard]] bool finish() noexcept override {
    if (!repeats()) return Base::finish();
    go_on();
    return false;
  }

 private:
  void go_on() noexcept {
    if (this->ending_.read().error && schedule_.choices.after_error == AfterError::stop) {
      return this->end_series(Phase::running, true, CancelReason::cancelled);
    }
    const TimePoint now = Sync::now();
    const TimePoint due = schedule_.next(next_due(), now);
    due_.store(due.time_since_epoch().count());
    // A run that is overdue goes behind the timers that are due, or it could starve them.
    pool_link().visit([&](Timers& pool) { queue_again(pool, (std::max)(due, now)); });
  }

  [[nodiscard]] Link& pool_link() const noexcept { return static_cast<Link&>(this->link()); }

  /// Only now can another run begin, so runs never overlap. A next run that is cancelled before it
  /// is queued still counts as one submitted and one cancelled.
  void queue_again(Timers& pool, TimePoint due) noexcept {
    this->hold(false);
    if (!this->advance("Future.RearmCas", Phase::running, Phase::queued)) {
      pool.accepted_directly.increment();
      pool.link->cancelled.increment();
      return this->end_series(Phase::running, false, CancelReason::cancelled);
    }
    this->retain();
    bool is_queued = false;
    const std::exception_ptr error =
        capture([&] { is_queued = Admitter(pool).admit_again(due, *this); });
    if (!is_queued) {
      if (error) pool.hooks.report(error);
      pool.accepted_directly.increment();
      if (this->disown()) pool.link->cancelled.increment();
      this->drop(error ? CancelReason::dropped : CancelReason::shutdown, error);
      return this->release_entry();
    }
    // A cancel() since the CAS above may have looked in the queue too early.
    const bool has_ended = this->phase() >= Phase::settling;
    this->subject_.step("Timer.Recheck", has_ended);
    if (has_ended) withdraw_from(pool);
  }

  /// On any thread, even while the pool is being destroyed.
  void leave_queue() noexcept override {
    pool_link().visit([&](Timers& pool) { withdraw_from(pool); });
  }

  void withdraw_from(Timers& pool) noexcept {
    // That is the queue's share. The caller has another.
    if (Backlog(pool).withdraw(*this)) this->release_entry();
  }

  const Schedule schedule_;
  typename Sync::template Atomic<TimePoint::rep> due_;  // atomic for Future::delay()
};

}  // namespace detail
}  // namespace ctlpool
