// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "../pool/admission.hpp"
#include "../pool/control.hpp"
#include "../queues/selected.hpp"
#include "executor.hpp"
#include "future.hpp"

namespace ctlpool {

/// Any thread may make any call, the pool's own tasks and hooks included. A call that throws has
/// not accepted its task. Batches, sizes, waiting and stats() are in executor.hpp.
template <class Sync>
class BasicThreadPool
    : public detail::Executor<Sync, detail::SelectedQueue<Sync, Task>, BasicThreadPool<Sync>> {
  using Base = detail::Executor<Sync, detail::SelectedQueue<Sync, Task>, BasicThreadPool>;
  using Admitter = detail::Admitter<Sync, detail::SelectedQueue<Sync, Task>>;
  friend Base;
  using Base::after;
  using Base::pool_;
  using Base::rejection_;

  template <class F>
  using FutureOf = Future<detail::ResultOf<F>, Sync>;

 public:
  /// Starts no thread yet. Throws std::invalid_argument, naming the field, its value and the rule.
  explicit BasicThreadPool(const Options& options = {})
      : Base(options, options.queue.capacity(), options.queue.kind() == Queue::Kind::priority) {}

  /// Shuts down, waits for every accepted task, and joins. Calls from threads that are not the
  /// pool's own must have returned.
  ~BasicThreadPool() {
    this->end([&] { shutdown(); });
  }

  /// Has `body` run once, or applies the rejection policy. An exception from it goes to on_error.
  template <TaskBody F>
  void execute(F&& body) {
    execute(Priority{}, std::forward<F>(body));
  }
  template <TaskBody F>
  void execute(Priority priority, F&& body) {
    detail::with_source<detail::OnRefusal::may_consume>(
        std::forward<F>(body), [&](const auto& source) { dispatch(priority, source); });
  }

  /// No policy and no waiting. If the result is false it says why, and `body` was not moved from.
  template <TaskBody F>
  Admission try_execute(F&& body) {
    return try_execute(Priority{}, std::forward<F>(body));
  }
  template <TaskBody F>
  Admission try_execute(Priority priority, F&& body) {
    return detail::with_source<detail::OnRefusal::leave_intact>(
        std::forward<F>(body), [&](const auto& source) { return try_admit(priority, source); });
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
        [&](const auto& source) { return counted(admit_by(deadline, priority, source)); });
  }

  /// Like execute, but the value or the exception goes to the future.
  template <TaskBody F>
  FutureOf<F> submit(F&& body) {
    return submit(Priority{}, std::forward<F>(body));
  }
  template <TaskBody F>
  FutureOf<F> submit(Priority priority, F&& body) {
    auto submission = prepare(std::forward<F>(body));
    offer(submission, never, priority);
    return std::move(submission.future);
  }

  /// Waits for room, whatever the policy. Throws RejectedError on shutdown or when the time is up.
  template <TaskBody F>
  FutureOf<F> submit_for(Duration timeout, F&& body, Priority priority = {}) {
    return submit_until(after(timeout), std::forward<F>(body), priority);
  }
  template <TaskBody F>
  FutureOf<F> submit_until(Deadline deadline, F&& body, Priority priority = {}) {
    auto submission = prepare(std::forward<F>(body));
    const Admission admission = counted(admit_by(deadline, priority, submission.source()));
    if (!admission) detail::raise(RejectedError(admission, this->stats()));
    return std::move(submission.future);
  }

  /// Frees the queue slots of cancelled tasks, and returns how many. A submit that finds the queue
  /// full does this by itself.
  [[gnu::cold]] std::size_t purge() noexcept {
    pool_.link->has_husks.store(false);
    // Destroying a husk runs none of the user's code: whoever won the task destroys its captures,
    // and holds a future, with which its result goes.
    const std::size_t husks = pool_.queue.purge([](Task& task) {
      const detail::Tracked* tracked = detail::TaskAccess::tracked(task);
      return tracked != nullptr && tracked->is_spent();
    });
    if (husks == 0) return 0;
    pool_.announce_room();
    pool_.settle();
    return husks;
  }

  /// Refuses new tasks; accepted ones still run. Does not wait.
  void shutdown() noexcept { detail::shut_down(pool_); }

  /// Also requests a stop of the running tasks, and returns the queued ones in order. Run them, or
  /// drop them to cancel their futures. Does not wait.
  std::vector<Task> shutdown_now() { return detail::shut_down_now(pool_); }

 private:
  /// One attempt. It is the hot path, so the move into the queue's cell is inlined.
  template <class Source>
  [[gnu::flatten]] bool attempt(Admitter& admitter, Priority priority, const Source& source) {
    if (pool_.settings.measure_time) [[unlikely]] {
      return attempt(admitter, priority, detail::TaskSource(source));
    }
    return admitter.admit(priority.value, source);
  }

  /// The same for any source, compiled once.
  [[gnu::noinline]] bool attempt(Admitter& admitter, Priority priority,
                                 const detail::TaskSource& source) {
    const TimePoint now = pool_.settings.measure_time ? Sync::now() : TimePoint();
    return admitter.admit(priority.value, detail::StampingSource{source, now});
  }

  /// A queue that is full of husks is not full.
  [[gnu::noinline]] Admission admit(Priority priority, const detail::TaskSource& source) {
    for (;;) {
      Admitter admitter(pool_);
      if (attempt(admitter, priority, source)) return {};
      Admission refusal = admitter.refusal();
      if (!purge_helps(refusal)) return refusal;
    }
  }

  template <class Source>
  Admission try_admit(Priority priority, const Source& source) {
    Admitter admitter(pool_);
    if (attempt(admitter, priority, source)) return {};
    Admission refusal = admitter.refusal();
    return counted(purge_helps(refusal) ? admit(priority, source) : std::move(refusal));
  }

  [[gnu::noinline]] bool purge_helps(const Admission& refusal) {
    if (refusal.reason() != Refusal::saturated || !pool_.link->has_husks.load()) return false;
    purge();  // if it finds nothing, another purge has just made the room
    return true;
  }

  Admission admit_by(TimePoint deadline, Priority priority, const detail::TaskSource& source) {
    const Admission admission = admit(priority, source);
    if (admission.reason() != Refusal::saturated) return admission;
    return wait_for_room(deadline, priority, source);
  }

  Admission wait_for_room(TimePoint deadline, Priority priority, const detail::TaskSource& source) {
    Admission admission;
    const auto is_decided = [&] {
      admission = admit(priority, source);
      return admission.reason() != Refusal::saturated;
    };
    // A queue of short tasks drains in less time than it takes to sleep and be woken. A brief spin
    // shows whether this is one.
    for (unsigned round = 0; round < Sync::spin_rounds(); round += 8) {
      if (deadline != never && Sync::now() >= deadline) break;
      Sync::back_off();
      if (is_decided()) return admission;
    }
    if (pool_.link->room.await(is_decided, deadline)) return admission;
    return Admission(Refusal::timed_out, admission.cause());
  }

  Admission counted(Admission admission) noexcept {
    if (!admission) pool_.rejected.increment();
    return admission;
  }

  /// Admission with the policy. If `deadline` ends a blocked call, the task stays in `source`.
  template <class Source>
  void dispatch(Priority priority, const Source& source, TimePoint deadline = never) {
    Admitter admitter(pool_);
    if (attempt(admitter, priority, source)) return;
    apply_policy(admitter.refusal(), priority, source, deadline);
  }

  [[gnu::cold, gnu::noinline]] void apply_policy(Admission admission, Priority priority,
                                                 const detail::TaskSource& source,
                                                 TimePoint deadline) {
    if (purge_helps(admission)) admission = admit(priority, source);
    if (rejection_ == Rejection::block && admission.reason() == Refusal::saturated) {
      admission = wait_for_room(deadline, priority, source);
    }
    if (admission) return;
    pool_.rejected.increment();
    if (rejection_ == Rejection::discard_oldest && pool_.queue.capacity() != 0) {
      while (admission.reason() == Refusal::saturated) {
        detail::discard_oldest(pool_);
        admission = admit(priority, source);
      }
    }
    if (!admission && admission.reason() != Refusal::timed_out) this->refuse(admission, source);
  }

  /// The two halves of a submit, which a batch calls apart.
  template <class F>
  detail::TaskSubmission<Sync, F> prepare(F&& body) {
    return {pool_.link, std::forward<F>(body)};
  }
  template <class Submission>
  void offer(Submission& submission, TimePoint deadline, Priority priority = {}) {
    // Beside a future's allocation, inlining the move would gain nothing.
    dispatch(priority, detail::TaskSource(submission.source()), deadline);
  }
};

using ThreadPool = BasicThreadPool<StdSync>;

}  // namespace ctlpool
