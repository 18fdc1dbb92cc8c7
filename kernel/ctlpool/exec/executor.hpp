// SPDX-License-Identifier: MIT
// What ThreadPool and ScheduledPool have in common: batches, sizes, waiting, statistics, refusal.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "../pool/control.hpp"
#include "../pool/pool.hpp"
#include "../queues/concept.hpp"
#include "invoke.hpp"
#include "options.hpp"
#include "rejection.hpp"
#include "stats.hpp"

namespace ctlpool::detail {

template <class Sync, class Queue, class Derived>
class Executor {
  static_assert(TaskQueue<Queue, Task>);

 public:
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Submits each body, waits for all, and returns their futures in order. When the time is up it
  /// cancels the rest; one that is running then gets a stop request, and is not waited for.
  template <class Range>
  std::vector<Future<ResultOf<ElementOf<Range>>, Sync>> invoke_all(
      Range&& bodies, Duration timeout = Duration::max()) {
    return with_batch(std::forward<Range>(bodies), timeout,
                      [](auto& batch) { return batch.all(); });
  }

  /// Returns the value of a body that returns, and cancels the others in the same way. If none
  /// returns, throws what the last threw, or TimeoutError.
  template <class Range>
  ResultOf<ElementOf<Range>> invoke_any(Range&& bodies, Duration timeout = Duration::max()) {
    return with_batch(std::forward<Range>(bodies), timeout,
                      [](auto& batch) -> decltype(auto) { return batch.any(); });
  }

  /// Each setter throws std::invalid_argument, and changes nothing, if the result is invalid.
  /// Surplus workers end when they finish their task.
  void set_core_size(std::size_t core) {
    change_sizing(pool_, [&](Sizing& sizing) { sizing.core = core; });
  }
  void set_max_size(std::size_t max) {
    change_sizing(pool_, [&](Sizing& sizing) { sizing.max = max; });
  }
  void resize(std::size_t core, std::size_t max) {
    change_sizing(pool_, [&](Sizing& sizing) {
      sizing.core = core;
      sizing.max = max;
    });
  }
  void set_keep_alive(Duration keep_alive) {
    change_sizing(pool_, [&](Sizing& sizing) { sizing.keep_alive = keep_alive; });
  }
  void allow_core_timeout(bool allow) {
    change_sizing(pool_, [&](Sizing& sizing) { sizing.core_timeout = allow; });
  }

  /// False if there are core_size workers already, or if the start fails, which on_error is told.
  bool prestart_core_thread() { return prestart(pool_); }

  /// How many it started.
  std::size_t prestart_all_core_threads() {
    // Counted, because with a short core time-out workers can end as fast as they start.
    const std::size_t core = pool_.load_limits().core;
    std::size_t started = 0;
    while (started < core && prestart(pool_)) ++started;
    return started;
  }

  /// Whether the pool terminated in time. If so, every thread has been joined.
  /// On one of the pool's own workers this and the calls below throw std::logic_error.
  bool await_termination(Duration timeout = Duration::max()) {
    require_outside(pool_, "await_termination");
    return detail::await_termination(pool_, after(timeout));
  }

  /// Whether a moment came, in time, when no task was running or ready to run.
  bool wait_idle(Duration timeout = Duration::max()) {
    require_outside(pool_, "wait_idle");
    return detail::wait_idle(pool_, after(timeout));
  }

  /// shutdown(), then await_termination(grace), and shutdown_now() if that was not enough.
  std::vector<Task> shutdown_within(Duration grace) {
    require_outside(pool_, "shutdown_within");
    auto& self = static_cast<Derived&>(*this);
    self.shutdown();
    return await_termination(grace) ? std::vector<Task>() : self.shutdown_now();
  }

  [[nodiscard]] RunState state() const noexcept { return pool_.lifecycle.load().state(); }

  [[nodiscard, gnu::cold, gnu::noinline]] Stats stats() const {
    typename Sync::Lock lock(pool_.mutex);
    const Sizing sizing = current_sizing(pool_, lock);
    const WorkTotals work = pool_.workers.totals(lock);
    const CtlWord word = pool_.lifecycle.load();
    const std::size_t queued = pool_.queue.size();
    const auto room = static_cast<std::size_t>(pool_.queue.capacity() - queued);
    return {.state = word.state(),
            .core_size = sizing.core,
            .max_size = sizing.max,
            .keep_alive = sizing.keep_alive,
            .allow_core_timeout = sizing.core_timeout,
            .pool_size = word.count(),
            .largest_pool_size = pool_.workers.largest(lock),
            .active = work.active,
            .idle = pool_.idle.sleeping(lock),
            .queued = queued,
            .remaining_capacity = pool_.queue.is_bounded() ? room : SIZE_MAX,
            .submitted = pool_.queue.accepted() + pool_.accepted_directly.get(),
            .completed = work.completed,
            .failed = work.failed,
            .cancelled = pool_.link->cancelled.get(),
            .discarded = pool_.discarded.get(),
            .handed_back = pool_.handed_back.get(),
            .rejected = pool_.rejected.get(),
            .failed_starts = pool_.failed_starts.get(),
            .total_queue_wait = std::chrono::nanoseconds(work.queue_wait),
            .total_run_time = std::chrono::nanoseconds(work.run_time),
            .longest_queue_wait = std::chrono::nanoseconds(work.longest_queue_wait),
            .longest_run_time = std::chrono::nanoseconds(work.longest_run_time)};
  }

 protected:
  template <class... QueueArguments>
  explicit Executor(const Options& options, QueueArguments... queue_arguments)
      : pool_(settings_of(options), sizing_of(options), queue_arguments...),
        rejection_(options.rejection_handler ? Rejection::abort : options.rejection),
        rejection_handler_(options.rejection_handler) {}

  ~Executor() = default;

  static TimePoint after(Duration span) noexcept { return deadline_after(Sync::now(), span); }

  /// The derived destructor's body: tasks and hooks may call the pool until it returns.
  template <class ShutDown>
  void end(ShutDown shut_down_pool) noexcept {
    Sync::check(!is_inside(pool_),
                "a pool was destroyed on one of its own workers, or in its on_terminated hook, "
                "where it would wait for itself. Does a task hold the last shared_ptr to it?");
    shut_down_pool();
    detail::await_termination(pool_, never);
  }

  /// Applies the handler, or what is left of the policy once waiting and evicting have not helped.
  [[gnu::cold, gnu::noinline]] void refuse(const Admission& refusal, const TaskSource& source) {
    const Refusal reason = refusal.reason();
    // A pool that has no thread is broken, not busy: no policy may hide that.
    const bool throws = rejection_ == Rejection::abort || rejection_ == Rejection::block ||
                        reason == Refusal::no_thread;
    if (throws && !rejection_handler_) raise(RejectedError(refusal, stats()));

    Task task;
    source(task);
    if (Tracked* tracked = TaskAccess::tracked(task)) tracked->disown();
    if (rejection_handler_) return rejection_handler_(std::move(task), reason);
    if (reason == Refusal::shutdown) {
      drop(task, CancelReason::shutdown, nullptr, nullptr);
    } else if (rejection_ == Rejection::caller_runs) {
      task(pool_.stop_token);
    } else {
      drop(task, CancelReason::discarded, nullptr, nullptr);
    }
  }

  Pool<Sync, Queue> pool_;
  const Rejection rejection_;

 private:
  template <class Range, class Use>
  decltype(auto) with_batch(Range&& bodies, Duration timeout, Use use) {
    auto& self = static_cast<Derived&>(*this);
    const TimePoint deadline = after(timeout);
    Batch<Sync, ResultOf<ElementOf<Range>>> batch(deadline);
    batch.submit(
        std::forward<Range>(bodies),
        [&](auto&& body) { return self.prepare(std::forward<decltype(body)>(body)); },
        [&](auto& submission) { self.offer(submission, deadline); });
    return use(batch);
  }

  const std::function<void(Task, Refusal)> rejection_handler_;
};

}  // namespace ctlpool::detail
