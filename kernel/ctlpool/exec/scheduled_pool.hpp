// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "../pool/admission.hpp"
#include "../pool/control.hpp"
#include "../queues/delay.hpp"
#include "executor.hpp"
#include "future.hpp"
#include "timer_state.hpp"

namespace ctlpool {

/// Which timers outlive ScheduledPool::shutdown().
struct AfterShutdown {
  bool keep_one_shots = true;  ///< If not, those that are not yet due are cancelled.
  bool keep_periodic = false;  ///< If so, they go on until cancel(), shutdown_now() or destruction.
};

/// Timers on the steady clock, run by up to core_size workers (one if that is 0). Its queue has no
/// bound, so Options::queue and Options::growth do not apply. Batches, sizes, waiting and stats()
/// are in executor.hpp.
template <class Sync>
class BasicScheduledPool
    : public detail::Executor<Sync, detail::DelayQueue<Sync, Task>, BasicScheduledPool<Sync>> {
  using Base = detail::Executor<Sync, detail::DelayQueue<Sync, Task>, BasicScheduledPool>;
  friend Base;
  using Base::after;
  using Base::pool_;
  using typename Base::Shared;
  using Kind = detail::Schedule::Kind;

  template <class F>
  using FutureOf = Future<detail::ResultOf<F>, Sync>;

 public:
  explicit BasicScheduledPool(Options options = {}, AfterShutdown after_shutdown = {})
      : Base(queue_first(std::move(options))), after_shutdown_(after_shutdown) {}

  /// Cancels periodic tasks, asking those that are running to stop, and whatever is not yet due.
  /// Then it ends as a ThreadPool does.
  ~BasicScheduledPool() {
    this->end([&] {
      if (pool_->finishes_follow_ups) finish_follow_ups();
      shut_down({.keep_one_shots = false, .keep_periodic = false});
      pool_->series_stop.request_stop();
    });
  }

  /// Runs `body` once, no sooner than that. Timers due at the same time start in order.
  template <TaskBody F>
  FutureOf<F> schedule(Duration delay, F&& body) {
    return add<detail::ResultOf<F>>({Kind::once, after(delay)}, std::forward<F>(body));
  }
  template <TaskBody F>
  FutureOf<F> schedule_at(Deadline time, F&& body) {
    const TimePoint due = std::max<TimePoint>(time, TimePoint());
    return add<detail::ResultOf<F>>({Kind::once, due}, std::forward<F>(body));
  }

  /// Runs are due at first, first + period, first + 2 * period and so on. They never overlap.
  template <TaskBody F>
  Future<void, Sync> schedule_at_fixed_rate(Duration first, Duration period, F&& body,
                                            Periodic choices = {}) {
    detail::require_positive("period", period);
    return add<void>({Kind::fixed_rate, after(first), period, choices}, std::forward<F>(body));
  }

  /// Each run is due `gap` after the last one ended.
  template <TaskBody F>
  Future<void, Sync> schedule_with_fixed_delay(Duration first, Duration gap, F&& body,
                                               Periodic choices = {}) {
    detail::require_positive("gap", gap);
    return add<void>({Kind::fixed_delay, after(first), gap, choices}, std::forward<F>(body));
  }

  /// Timers that are due at once. An exception from execute's goes to on_error.
  template <TaskBody F>
  void execute(F&& body) {
    add<void>({Kind::once_without_future, Sync::now()}, std::forward<F>(body));
  }
  template <TaskBody F>
  FutureOf<F> submit(F&& body) {
    return schedule(Duration(), std::forward<F>(body));
  }

  /// Refuses new timers, and keeps those that AfterShutdown says. Does not wait.
  void shutdown() noexcept {
    if (!this->has_forked()) shut_down(after_shutdown_);
  }

  /// Requests a stop of the running tasks and returns all others, earliest first. Does not wait.
  std::vector<Task> shutdown_now() {
    const auto pool = this->keep();
    detail::Backlog(*pool).seal();
    return detail::shut_down_now(*pool);
  }

  /// These only explain a wrong call.
  template <class... Wrong>
  detail::WrongCall execute(Wrong&&... /*arguments*/) {
    return detail::NoTask<Wrong...>();
  }
  template <class... Wrong>
  detail::WrongCall submit(Wrong&&... /*arguments*/) {
    return detail::NoTask<Wrong...>();
  }

 private:
  static Options queue_first(Options options) noexcept {
    options.growth = Growth::queue_first;
    return options;
  }

  template <class Result, class F>
  using TimerSubmission =
      detail::Submission<Sync, Result, detail::TimerState<Sync, Result, std::decay_t<F>>>;

  template <class Result, class F>
  Future<Result, Sync> add(const detail::Schedule& schedule, F&& body) {
    TimerSubmission<Result, F> submission(*pool_->link, std::forward<F>(body), schedule);
    offer(*pool_, submission);
    return std::move(submission.future);
  }

  template <class F>
  static TimerSubmission<detail::ResultOf<F>, F> prepare(Shared& pool, F&& body) {
    return {*pool.link, std::forward<F>(body), detail::Schedule{Kind::once, Sync::now()}};
  }

  /// This queue never blocks, so nothing need end a wait for room.
  template <class Submission>
  static void offer(Shared& pool, Submission& submission, TimePoint /*deadline*/ = never,
                    const detail::Awaited* /*purpose*/ = nullptr) {
    offer_timer(pool, *submission.state, submission.state->next_due(), submission.entry);
  }

  static void offer_timer(Shared& pool, detail::Timer<Task>& timer, TimePoint due, Task& entry) {
    const bool has_forked = pool.fork_watch.has_forked();
    detail::Admitter admitter(pool);
    if (!has_forked && admitter.admit_timer(due, timer)) {
      return detail::TaskAccess::forget(entry);  // its share is now the queue's
    }
    pool.rejected.increment();
    detail::Ref<Shared>::to(pool)->refuse(
        pool.policy(), has_forked ? detail::refusal_after_fork() : admitter.refusal(),
        detail::MovingSource{entry});
  }

  /// Periodic tasks end first, or the pool might never be idle.
  void finish_follow_ups() noexcept {
    detail::Backlog(*pool_).seal();
    {
      detail::Duty duty(*pool_);
      detail::Backlog(*pool_).cancel_timers(
          duty,
          [](const detail::Timer<Task>& timer, TimePoint /*due*/) { return timer.is_periodic(); });
    }
    pool_->series_stop.request_stop();
    Base::finish_follow_ups();
  }

  void shut_down(AfterShutdown keeps) noexcept {
    const auto pool = pool_;
    detail::Duty duty(*pool);
    pool->step_if_timed("Timer.Shutdown",
                        (keeps.keep_one_shots ? 1 : 0) + (keeps.keep_periodic ? 2 : 0));
    duty.close(RunState::shutdown);
    if (!keeps.keep_periodic) detail::Backlog(*pool).seal();
    const TimePoint now = Sync::now();
    pool->step_if_timed("Timer.ReadClock", now.time_since_epoch().count());
    detail::Backlog(*pool).cancel_timers(
        duty, [&](const detail::Timer<Task>& timer, TimePoint due) {
          return timer.is_periodic() ? !keeps.keep_periodic : !keeps.keep_one_shots && due > now;
        });
    detail::wake_everyone(*pool);
  }

  const AfterShutdown after_shutdown_;
};

using ScheduledPool = BasicScheduledPool<StdSync>;

}  // namespace ctlpool
