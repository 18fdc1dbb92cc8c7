// SPDX-License-Identifier: MIT
// A worker's wait for invoke_any, or for a batch that has a deadline. Running a task ties the
// worker to it, past another's value and past the deadline, so that is only a last resort.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "../base/event_count.hpp"
#include "future_core.hpp"
#include "graph_wait.hpp"

namespace ctlpool::detail {

/// A thread that cancels a future at a deadline, while its waiter is busy with a task.
template <class Sync>
class Watchdog {
 public:
  Watchdog(FutureCore<Sync>& future, TimePoint deadline) noexcept
      : future_(future), deadline_(deadline), has_started(thread_.start(&main, this) == 0) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() {
    is_dismissed_.store(true);
    dismissed_.notify();
    if (has_started) thread_.join();
  }

 private:
  static void main(void* argument) noexcept {
    Watchdog& self = *static_cast<Watchdog*>(argument);
    const auto is_dismissed = [&] { return self.is_dismissed_.load(); };
    if (!self.dismissed_.await(is_dismissed, self.deadline_)) self.future_.cancel();
  }

  FutureCore<Sync>& future_;
  const TimePoint deadline_;
  typename Sync::template Atomic<bool> is_dismissed_{false};
  EventCount<Sync> dismissed_;
  typename Sync::Thread thread_;

 public:
  const bool has_started;
};

template <class Sync>
class BatchWait final : public GraphWait<Sync> {
  using Base = GraphWait<Sync>;

 public:
  /// `goal` is one of `tasks`, or their race.
  BatchWait(FutureCore<Sync>& goal, const std::vector<FutureCore<Sync>*>& tasks, TimePoint deadline,
            bool tasks_can_stop) noexcept
      : Base(goal, false),
        goal_(goal),
        tasks_(tasks),
        deadline_(deadline),
        needs_watchdog_(tasks_can_stop && deadline != never) {}

  /// With no deadline, the tasks that others have taken may be waiting for a stop. So it also runs
  /// one that has been next for a while, and from then on each that is next.
  bool run_needed() {
    Base::run_needed();
    const Waitable<Sync>* next = this->last_resort();
    if (next == nullptr || deadline_ != never || this->is_over()) return false;
    if (std::exchange(next_, next) != next) overdue_at_ = Sync::now() + patience;
    this->alarm = overdue_at_;
    if (Sync::now() < overdue_at_) return false;
    run_last_resort();
    next_ = this->last_resort();
    return true;
  }

  [[nodiscard]] bool has_last_resort() noexcept { return can_run_ && Base::has_last_resort(); }

  void run_last_resort() {
    auto* task = static_cast<FutureCore<Sync>*>(this->last_resort());
    if (task == nullptr) return;
    // The caller cannot cancel a task while it runs it, so the end of the race does.
    if (task != &goal_)
      on_end(goal_, [kept = Ref<FutureCore<Sync>>::to(*task)] { kept->cancel(); });
    std::optional<Watchdog<Sync>> watchdog;
    can_run_ = !needs_watchdog_ || watchdog.emplace(goal_, deadline_).has_started;
    if (can_run_) task->run_here();
  }

  /// A task that has failed does not decide the race, so the others are all that is left.
  [[nodiscard]] Needs needs() const noexcept override {
    const Needs usual = Base::needs();
    if (usual == Needs::nothing || deadline_ != never || this->alarm != never) {
      return (std::min)(usual, Needs::no_worker);
    }
    Needs least = Needs::nothing;
    for (const FutureCore<Sync>* task : tasks_) {
      const Needs one = task->needs();
      if (one == Needs::nothing && task->has_value()) return one;
      if (one != Needs::nothing && (least == Needs::nothing || one < least)) least = one;
    }
    return least;
  }

 private:
  static constexpr std::chrono::milliseconds patience{20};

  FutureCore<Sync>& goal_;
  const std::vector<FutureCore<Sync>*>& tasks_;
  const TimePoint deadline_;
  const bool needs_watchdog_;
  bool can_run_ = true;
  const Waitable<Sync>* next_ = nullptr;
  TimePoint overdue_at_ = never;
};

}  // namespace ctlpool::detail
