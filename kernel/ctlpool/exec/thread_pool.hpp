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
#include "invoke.hpp"

namespace ctlpool {

/// Any thread may make any call, the pool's own tasks and hooks included. A call that throws has
/// not accepted its task. Sizes, waiting and stats() are in executor.hpp.
template <class Sync>
class BasicThreadPool
    : public detail::Executor<Sync, detail::SelectedQueue<Sync, Task>, BasicThreadPool<Sync>> {
  using Base = detail::Executor<Sync, detail::SelectedQueue<Sync, Task>, BasicThreadPool>;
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
        std::forward<F>(body), [&](detail::TaskSource source) { dispatch(priority, source); });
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
        [&](detail::TaskSource source) { return counted(admit(priority, source)); });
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
        [&](detail::TaskSource source) { return counted(admit_by(deadline, priority, source)); });
  }

  /// Like execute, but the value or the exception goes to the future.
  template <TaskBody F>
  FutureOf<F> submit(F&& body) {
    return submit(Priority{}, std::forward<F>(body));
  }
  template <TaskBody F>
  FutureOf<F> submit(Priority priority, F&& body) {
    detail::TaskSubmission<Sync, F> submission(pool_.link, std::forward<F>(body));
    dispatch(priority, detail::TaskSource::of(submission));
    return std::move(submission.future);
  }

  /// Waits for room, whatever the policy. Throws RejectedError on shutdown or when the time is up.
  template <TaskBody F>
  FutureOf<F> submit_for(Duration timeout, F&& body, Priority priority = {}) {
    return submit_until(after(timeout), std::forward<F>(body), priority);
  }
  template <TaskBody F>
  FutureOf<F> submit_until(Deadline deadline, F&& body, Priority priority = {}) {
    detail::TaskSubmission<Sync, F> submission(pool_.link, std::forward<F>(body));
    const Admission admission =
        counted(admit_by(deadline, priority, detail::TaskSource::of(submission)));
    if (!admission) detail::raise(RejectedError(admission, this->stats()));
    return std::move(submission.future);
  }

  /// Submits each body, waits for all, and returns their futures in order. When the time is up it
  /// cancels the rest; one that is running then gets a stop request, and is not waited for.
  template <class Range>
  std::vector<FutureOf<detail::ElementOf<Range>>> invoke_all(Range&& bodies,
                                                             Duration timeout = Duration::max()) {
    return with_batch(std::forward<Range>(bodies), timeout,
                      [](auto& batch) { return batch.all(); });
  }

  /// Returns the value of a body that returns, and cancels the others in the same way. If none
  /// returns, throws what the last threw, or TimeoutError.
  template <class Range>
  detail::ResultOf<detail::ElementOf<Range>> invoke_any(Range&& bodies,
                                                        Duration timeout = Duration::max()) {
    return with_batch(std::forward<Range>(bodies), timeout,
                      [](auto& batch) -> decltype(auto) { return batch.any(); });
  }

  /// Frees the queue slots of cancelled tasks, and returns how many. A submit that finds the queue
  /// full does this by itself.
  std::size_t purge() {
    pool_.link->has_husks.store(false);
    std::vector<Task> husks;
    pool_.queue.purge(
        [](Task& task) {
          const detail::Tracked* tracked = detail::TaskAccess::tracked(task);
          return tracked != nullptr && tracked->is_spent();
        },
        husks);
    if (husks.empty()) return 0;
    pool_.announce_room();
    pool_.settle();
    return husks.size();
  }

  /// Refuses new tasks; accepted ones still run. Does not wait.
  void shutdown() noexcept { detail::shut_down(pool_); }

  /// Also requests a stop of the running tasks, and returns the queued ones in order. Run them, or
  /// drop them to cancel their futures. Does not wait.
  std::vector<Task> shutdown_now() { return detail::shut_down_now(pool_); }

 private:
  static TimePoint after(Duration timeout) noexcept {
    return detail::deadline_after(Sync::now(), timeout);
  }

  Admission admit_once(Priority priority, detail::TaskSource& source) {
    if (pool_.settings.measure_time) source.stamp(Sync::now());
    return detail::Admitter(pool_).admit(priority.value, source);
  }

  Admission admit(Priority priority, detail::TaskSource source) {
    Admission admission = admit_once(priority, source);
    while (admission.reason() == Refusal::saturated && make_room()) {
      admission = admit_once(priority, source);
    }
    return admission;
  }

  [[gnu::noinline]] bool make_room() { return pool_.link->has_husks.load() && purge() != 0; }

  Admission admit_by(TimePoint deadline, Priority priority, detail::TaskSource source) {
    Admission admission;
    const auto is_decided = [&] {
      admission = admit(priority, source);
      return admission.reason() != Refusal::saturated;
    };
    if (is_decided() || pool_.room.await(is_decided, deadline)) return admission;
    return Admission(Refusal::timed_out, admission.cause());
  }

  Admission counted(Admission admission) noexcept {
    if (!admission) pool_.rejected.increment();
    return admission;
  }

  /// Admission with the policy. If `deadline` ends a blocked call, the task stays in `source`.
  void dispatch(Priority priority, detail::TaskSource source, TimePoint deadline = never) {
    const Admission admission = admit(priority, source);
    if (!admission) apply_policy(admission, priority, source, deadline);
  }

  [[gnu::noinline]] void apply_policy(Admission admission, Priority priority,
                                      detail::TaskSource source, TimePoint deadline) {
    if (rejection_ == Rejection::block && admission.reason() == Refusal::saturated) {
      admission = admit_by(deadline, priority, source);
      if (admission) return;
    }
    pool_.rejected.increment();
    if (rejection_ == Rejection::discard_oldest && pool_.queue.capacity() != 0) {
      while (admission.reason() == Refusal::saturated) {
        detail::discard_oldest(pool_);
        admission = admit(priority, source);
      }
    }
    if (!admission && admission.reason() != Refusal::timed_out) this->refuse(admission, source);
  }

  template <class Range, class Use>
  decltype(auto) with_batch(Range&& bodies, Duration timeout, Use use) {
    const TimePoint deadline = after(timeout);
    detail::Batch<Sync, detail::ElementOf<Range>> batch(deadline);
    batch.submit(std::forward<Range>(bodies), pool_.link,
                 [&](detail::TaskSource source) { dispatch(Priority{}, source, deadline); });
    return use(batch);
  }
};

using ThreadPool = BasicThreadPool<StdSync>;

}  // namespace ctlpool
