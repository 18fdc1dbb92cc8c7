// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "../pool/backlog.hpp"
#include "../pool/control.hpp"
#include "../queues/selected.hpp"
#include "executor.hpp"
#include "future.hpp"
#include "submitter.hpp"

namespace ctlpool {

/// Any thread may make any call, the pool's own tasks and hooks included. A call that throws has
/// not accepted its task. Batches, sizes, waiting and stats() are in executor.hpp.
template <class Sync>
class BasicThreadPool
    : public detail::Executor<Sync, detail::SelectedQueue<Sync, Task>, BasicThreadPool<Sync>> {
  using Base = detail::Executor<Sync, detail::SelectedQueue<Sync, Task>, BasicThreadPool>;
  using Submitter = detail::Submitter<Sync>;
  friend Base;
  using Base::after;
  using Base::pool_;
  using typename Base::Shared;

  template <class F>
  using FutureOf = Future<detail::ResultOf<F>, Sync>;

 public:
  /// Starts no thread yet. Throws std::invalid_argument, naming the field, its value and the rule.
  explicit BasicThreadPool(const Options& options = {})
      : Base(options, options.queue.capacity(), options.queue.kind() == Queue::Kind::priority) {}

  /// Shuts down, waits for every accepted task, and joins. Calls from threads that are not the
  /// pool's own must have returned. On one of its own it waits for nothing: the tasks still run.
  ~BasicThreadPool() {
    this->end([&] {
      if (pool_->finishes_follow_ups) this->finish_follow_ups();
      shutdown();
    });
  }

  /// Has `body` run once, or applies the rejection policy. An exception from it goes to on_error.
  template <TaskBody F>
  void execute(F&& body) {
    execute(Priority{}, std::forward<F>(body));
  }
  template <TaskBody F>
  void execute(Priority priority, F&& body) {
    detail::with_source<detail::OnRefusal::may_consume>(
        std::forward<F>(body),
        [&](const auto& source) { Submitter(*pool_, priority).dispatch(source); });
  }

  /// No policy and no waiting. If the result is false it says why, and `body` was not moved from.
  template <TaskBody F>
  Admission try_execute(F&& body) {
    return try_execute(Priority{}, std::forward<F>(body));
  }
  template <TaskBody F>
  Admission try_execute(Priority priority, F&& body) {
    return detail::with_source<detail::OnRefusal::leave_intact>(
        std::forward<F>(body),
        [&](const auto& source) { return Submitter(*pool_, priority).try_admit(source); });
  }

  /// The same, but waits for room until the time is up or the pool is shut down.
  template <TaskBody F>
  Admission try_execute_for(Duration timeout, F&& body, Priority priority = {}) {
    return try_execute_until(after(timeout), std::forward<F>(body), priority);
  }
  template <TaskBody F>
  Admission try_execute_until(Deadline deadline, F&& body, Priority priority = {}) {
    return detail::with_source<detail::OnRefusal::leave_intact>(
        std::forward<F>(body),
        [&](const auto& source) { return Submitter(*pool_, priority).admit_by(deadline, source); });
  }

  /// Like execute, but the value or the exception goes to the future.
  template <TaskBody F>
  FutureOf<F> submit(F&& body) {
    return submit(Priority{}, std::forward<F>(body));
  }
  template <TaskBody F>
  FutureOf<F> submit(Priority priority, F&& body) {
    auto submission = prepare(*pool_, std::forward<F>(body));
    dispatch_(*pool_, priority, submission.source(), {});
    return std::move(submission.future);
  }

  /// Waits for room, whatever the policy. Throws RejectedError on shutdown or when the time is up.
  template <TaskBody F>
  FutureOf<F> submit_for(Duration timeout, F&& body, Priority priority = {}) {
    return submit_until(after(timeout), std::forward<F>(body), priority);
  }
  template <TaskBody F>
  FutureOf<F> submit_until(Deadline deadline, F&& body, Priority priority = {}) {
    auto submission = prepare(*pool_, std::forward<F>(body));
    const Admission admission = Submitter(*pool_, priority).admit_by(deadline, submission.source());
    if (!admission) pool_->raise_rejected(admission);
    return std::move(submission.future);
  }

  /// Removes the queue entries of cancelled tasks, and returns how many. The pool does this by
  /// itself before they cost room or much memory.
  std::size_t purge() noexcept { return this->has_forked() ? 0 : detail::Backlog(*pool_).purge(); }

  /// Refuses new tasks; accepted ones still run. Does not wait.
  void shutdown() noexcept {
    if (!this->has_forked()) detail::shut_down(*this->keep());
  }

  /// Also requests a stop of the running tasks, and returns the queued ones in order. Run them, or
  /// drop them to cancel their futures. Does not wait.
  std::vector<Task> shutdown_now() { return detail::shut_down_now(*this->keep()); }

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
  template <class F>
  using StateOf = detail::QueuedTask<Sync, detail::ResultOf<F>, std::decay_t<F>>;

  template <class F>
  static detail::Submission<Sync, detail::ResultOf<F>, StateOf<F>> prepare(Shared& pool, F&& body) {
    return {*pool.link, std::forward<F>(body)};
  }
  template <class Submission>
  static void offer(Shared& pool, Submission& submission, TimePoint deadline,
                    const detail::Awaited* purpose) {
    dispatch(pool, {}, submission.source(), {deadline, purpose});
  }

  /// Beside a future's allocation, inlining the move would gain nothing.
  static void dispatch(Shared& pool, Priority priority, const detail::TaskSource& source,
                       detail::Patience patience) {
    Submitter(pool, priority).dispatch(source, patience);
  }

  /// So that only a file which makes a pool compiles that, and not each one that submits to it.
  decltype(&dispatch) const dispatch_ = &dispatch;
};

using ThreadPool = BasicThreadPool<StdSync>;

}  // namespace ctlpool
