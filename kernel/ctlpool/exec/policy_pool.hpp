// SPDX-License-Identifier: MIT
// A pool with its rejection policy: all that a ThreadPool or a ScheduledPool points to.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "../core/os/compiler.hpp"
#include "../pool/control.hpp"
#include "../pool/pool.hpp"
#include "../pool/worker_thread.hpp"
#include "options.hpp"
#include "rejection.hpp"
#include "stats.hpp"
#include "trampoline.hpp"

namespace ctlpool::detail {

CTLPOOL_RARE inline Admission refusal_after_fork() noexcept {
#if CTLPOOL_EXCEPTIONS
  return Admission(Refusal::no_thread, capture(&raise_forked));
#else
  return Admission(Refusal::no_thread);
#endif
}

template <class Sync, class Queue>
class PolicyPool final : public Pool<Sync, Queue> {
 public:
  template <class... QueueArguments>
  CTLPOOL_RARE explicit PolicyPool(const Options& options, QueueArguments... queue_arguments)
      : Pool<Sync, Queue>(settings_of(options), sizing_of(options),
                          &WorkerThread<Sync, Queue>::main, queue_arguments...),
        finishes_follow_ups(options.finish_follow_ups),
        policy_(options.rejection_handler ? by_handler : options.rejection),
        handler_(options.rejection_handler) {}

  /// A call reads it once. With a handler it is none of the named values.
  [[nodiscard]] Rejection policy() const noexcept { return policy_.load(); }
  void set_policy(Rejection rejection) noexcept { policy_.store(rejection); }

  /// Whether a refusal under that policy runs the user's code.
  [[nodiscard]] static bool calls_user(Rejection rejection) noexcept {
    return rejection == by_handler || rejection == Rejection::caller_runs;
  }

  /// No policy and no waiting. A refusal leaves `entry` as it was, and is not counted.
  [[nodiscard]] Admission admit_overflow(OverflowEntry<Task>& entry, OverflowTerms terms) noexcept {
    if (this->fork_watch.has_forked()) return refusal_after_fork();
    Admitter<Sync, Queue> admitter(*this);
    return admitter.admit_overflow(entry, terms) ? Admission() : admitter.refusal();
  }

  /// Applies the handler, or what is left of the policy once waiting and evicting have not helped.
  CTLPOOL_RARE void refuse(Rejection rejection, const Admission& refusal,
                           const TaskSource& source) {
    const Refusal reason = refusal.reason();
    if (rejection == by_handler) return call_handler(refusal, source);
    // A pool that has no thread is broken, not busy: no policy may hide that.
    if (rejection == Rejection::abort || rejection == Rejection::block ||
        reason == Refusal::no_thread) {
      raise_rejected(refusal);
    }
    Task task = disowned(source);
    if (reason == Refusal::shutdown) {
      drop(task, CancelReason::shutdown);
    } else if (rejection == Rejection::caller_runs) {
      task(this->stop_token);
    } else {
      drop(task, CancelReason::discarded);
    }
  }

  [[noreturn]] CTLPOOL_RARE void raise_rejected(const Admission& refusal) const {
    raise(RejectedError(refusal, this->fork_watch.has_forked() ? Stats() : stats()));
  }

  [[nodiscard]] CTLPOOL_RARE Stats stats() const {
    const Pool<Sync, Queue>& pool = *this;
    typename Sync::Lock lock(pool.mutex);
    const Sizing sizing = current_sizing(pool, lock);
    const WorkTotals work = pool.workers.totals(lock);
    const CtlWord word = pool.lifecycle().load();
    const std::size_t queued = pool.queue().size();
    const auto room = static_cast<std::size_t>(pool.queue().remaining());
    return {.state = word.state(),
            .core_size = sizing.core,
            .max_size = sizing.max,
            .keep_alive = sizing.keep_alive,
            .allow_core_timeout = sizing.core_timeout,
            .pool_size = word.count(),
            .largest_pool_size = pool.workers.largest(lock),
            .active = work.active,
            .idle = pool.idle.sleeping(lock),
            .queued = queued,
            .remaining_capacity = pool.queue().is_bounded() ? room : SIZE_MAX,
            .submitted = pool.queue().accepted() + pool.accepted_directly.get(),
            .completed = work.completed + taken_back.get(),
            .failed = work.failed,
            .cancelled = pool.link->cancelled.get(),
            .discarded = pool.discarded.get(),
            .handed_back = pool.handed_back.get(),
            .rejected = pool.rejected.get(),
            .failed_starts = pool.failed_starts.get(),
            .total_queue_wait = std::chrono::nanoseconds(work.queue_wait),
            .total_run_time = std::chrono::nanoseconds(work.run_time),
            .longest_queue_wait = std::chrono::nanoseconds(work.longest_queue_wait),
            .longest_run_time = std::chrono::nanoseconds(work.longest_run_time)};
  }

  const bool finishes_follow_ups;
  /// Whether it is the destructor that has shut the pool down.
  typename Sync::template Atomic<bool> is_being_destroyed{false};

  /// Tasks of groups that are in the overflow, or on a worker that took them from there.
  alignas(Sync::cache_line) typename Sync::template Atomic<std::size_t> group_load{0};
  Counter taken_back;  // by a group's waiter

 private:
  static constexpr auto by_handler = static_cast<Rejection>(UINT8_MAX);

  /// A handler that offers its task again may be refused again. Beyond most_nesting, such tasks
  /// wait here for the running call to return, so that the retries are a loop.
  struct Rejecting : Trampoline<Sync> {
    using Trampoline<Sync>::Trampoline;
    unsigned retries = 0;
  };

  CTLPOOL_RARE static Task disowned(const TaskSource& source) noexcept {
    Task task;
    source(task);
    if (Tracked* tracked = TaskAccess::tracked(task)) tracked->disown();
    return task;
  }

  CTLPOOL_RARE void call_handler(const Admission& refusal, const TaskSource& source) {
    const Refusal reason = refusal.reason();
    auto* outer = static_cast<Rejecting*>(Rejecting::here(*this->link, Role::rejecting));
    if (outer == nullptr || outer->depth() < most_nesting) {
      Rejecting rejecting(*this->link, Role::rejecting);
      handler_(disowned(source), reason);
      return rejecting.drain();
    }
    if (++outer->retries > (reason == Refusal::saturated ? 1'000'000U : 30'000U)) {
      raise_rejected(refusal);
    }
    outer->defer_call([this, outer, reason, task = disowned(source)]() mutable {
      Sync::yield(outer->retries / 1024);  // the workers may need this CPU to make room
      handler_(std::move(task), reason);
    });
  }

  typename Sync::template Atomic<Rejection> policy_;
  const std::function<void(Task, Refusal)> handler_;
};

}  // namespace ctlpool::detail
