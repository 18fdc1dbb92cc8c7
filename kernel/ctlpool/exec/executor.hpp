// SPDX-License-Identifier: MIT
// What ThreadPool and ScheduledPool have in common: batches, sizes, waiting and statistics.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "../core/os/compiler.hpp"
#include "../pool/control.hpp"
#include "../pool/ending.hpp"
#include "invoke.hpp"
#include "options.hpp"
#include "policy_pool.hpp"
#include "stats.hpp"

namespace ctlpool::detail {

template <class Sync, class Queue, class Derived>
class Executor;

/// For the library's own calls, during which the user may destroy the pool.
struct ExecutorAccess {
  template <class Sync, class Queue, class Derived>
  [[nodiscard]] static auto keep(const Executor<Sync, Queue, Derived>& executor) noexcept {
    return executor.pool_;
  }

  template <class Sync, class Queue, class Derived>
  [[nodiscard]] static auto& shared(const Executor<Sync, Queue, Derived>& executor) noexcept {
    return *executor.pool_;
  }
};

template <class Sync, class Queue, class Derived>
class Executor {
  friend ExecutorAccess;

 public:
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Submits each body, waits for all, and returns their futures in order. When the time is up it
  /// cancels the rest; one that is running then gets a stop request, and is not waited for.
  template <class Range>
  std::vector<Future<ResultOf<ElementOf<Range>>, Sync>> invoke_all(
      Range&& bodies, Duration timeout = (Duration::max)()) {
    const Kept pool = pool_;
    const TimePoint deadline = after(timeout);
    return BatchOf<Range>(deadline).all(std::forward<Range>(bodies), preparer(*pool),
                                        offerer(*pool, deadline));
  }

  /// Returns the value of a body that returns, and cancels the others in the same way. If none
  /// returns, throws what the last threw, or TimeoutError.
  template <class Range>
  ResultOf<ElementOf<Range>> invoke_any(Range&& bodies, Duration timeout = (Duration::max)()) {
    const Kept pool = pool_;
    const TimePoint deadline = after(timeout);
    return BatchOf<Range>(deadline).any(std::forward<Range>(bodies), preparer(*pool),
                                        offerer(*pool, deadline));
  }

  /// Each setter throws std::invalid_argument, and changes nothing, if the result is invalid.
  /// Surplus workers end when they finish their task.
  void set_core_size(std::size_t core) {
    change_sizing(*keep(), [&](Sizing& sizing) { sizing.core = core; });
  }
  void set_max_size(std::size_t max) {
    change_sizing(*keep(), [&](Sizing& sizing) { sizing.max = max; });
  }
  void resize(std::size_t core, std::size_t max) {
    change_sizing(*keep(), [&](Sizing& sizing) {
      sizing.core = core;
      sizing.max = max;
    });
  }
  void set_keep_alive(Duration keep_alive) {
    change_sizing(*keep(), [&](Sizing& sizing) { sizing.keep_alive = keep_alive; });
  }
  void allow_core_timeout(bool allow) {
    change_sizing(*keep(), [&](Sizing& sizing) { sizing.core_timeout = allow; });
  }

  /// For later calls, in place of the policy or the handler. A call that is waiting goes on
  /// waiting.
  void set_rejection(Rejection policy) { keep()->set_policy(policy); }

  /// False if there are core_size workers already, or if the start fails, which on_error is told.
  bool prestart_core_thread() { return Permits(*keep()).prestart(); }

  /// How many it started.
  std::size_t prestart_all_core_threads() {
    // Counted, because with a short core time-out workers can end as fast as they start.
    const Kept pool = keep();
    const std::size_t core = pool->load_limits().core;
    std::size_t started = 0;
    while (started < core && Permits(*pool).prestart()) ++started;
    return started;
  }

  /// Whether the pool terminated in time. If so, every thread has been joined.
  /// On one of the pool's own workers this and the calls below throw std::logic_error.
  bool await_termination(Duration timeout = (Duration::max)()) {
    return keep_outside("await_termination")->await_termination(after(timeout));
  }

  /// Whether a moment came, in time, when no task was running or ready to run.
  bool wait_idle(Duration timeout = (Duration::max)()) {
    return detail::wait_idle(*keep_outside("wait_idle"), after(timeout));
  }

  /// shutdown(), then await_termination(grace), and shutdown_now() if that was not enough.
  std::vector<Task> shutdown_within(Duration grace) {
    keep_outside("shutdown_within");
    auto& self = static_cast<Derived&>(*this);
    self.shutdown();
    return await_termination(grace) ? std::vector<Task>() : self.shutdown_now();
  }

  [[nodiscard]] RunState state() const noexcept { return pool_->lifecycle().load().state(); }

  [[nodiscard]] Stats stats() const {
    pool_->link->require_same_process();
    return pool_->stats();
  }

 protected:
  using Shared = PolicyPool<Sync, Queue>;
  using Kept = Ref<Shared>;

  template <class... QueueArguments>
  explicit Executor(const Options& options, QueueArguments... queue_arguments)
      : pool_(new Shared(options, queue_arguments...)) {}

  ~Executor() = default;

  static TimePoint after(Duration span) noexcept { return deadline_after(Sync::now(), span); }

  [[nodiscard]] bool has_forked() const noexcept { return pool_->fork_watch.has_forked(); }

  /// For a call that runs the user's code, which may destroy this object. Throws in a forked child.
  [[nodiscard]] Kept keep() const {
    pool_->link->require_same_process();
    return pool_;
  }

  /// The derived destructor's body: tasks and hooks may call the pool until it returns. A forked
  /// child has neither the threads nor, perhaps, a consistent pool, so it touches nothing.
  template <class ShutDown>
  void end(ShutDown shut_down_pool) noexcept {
    if (has_forked()) return pool_->retain();
    if (state() == RunState::running) pool_->is_being_destroyed.store(true);
    shut_down_pool();
    end_pool(*pool_);
  }

  /// Once the pool is idle, no task is left that could submit another.
  CTLPOOL_RARE void finish_follow_ups() noexcept {
    if (!is_inside(*pool_) && !pool_->stalls.has_deserter()) detail::wait_idle(*pool_, never);
  }

  const Kept pool_;

 private:
  template <class Range>
  using BatchOf = Batch<Sync, ResultOf<ElementOf<Range>>>;

  Kept keep_outside(const char* call) const {
    Kept pool = keep();
    require_outside(*pool, call);
    return pool;
  }

  /// The two halves of a submit, which a batch calls apart.
  static auto preparer(Shared& pool) noexcept {
    return
        [&pool](auto&& body) { return Derived::prepare(pool, std::forward<decltype(body)>(body)); };
  }
  static auto offerer(Shared& pool, TimePoint deadline) noexcept {
    return [&pool, deadline](auto& submission, const Awaited* purpose) {
      Derived::offer(pool, submission, deadline, purpose);
    };
  }
};

}  // namespace ctlpool::detail
