// SPDX-License-Identifier: MIT
// The state that a pool's threads share. Anyone may read the word and the queue, but a change to
// either leaves something owed, so only the classes that pay it can make one:
//
//   Admitter   queues a task     and then sees that a worker will reach it      admission.hpp
//   Permits    changes the count and then looks at the queue                    permits.hpp
//   Backlog    takes a task out  and then offers the room                       backlog.hpp
//   Duty       raises the state, and tries to terminate after any of these      duty.hpp
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "../base/counter.hpp"
#include "../base/duration.hpp"
#include "../base/event_count.hpp"
#include "../base/ref.hpp"
#include "../base/stop.hpp"
#include "../base/subject.hpp"
#include "../core/lifecycle.hpp"
#include "../core/os/compiler.hpp"
#include "../queues/concept.hpp"
#include "../queues/overflow.hpp"
#include "../task/task_name.hpp"
#include "busy.hpp"
#include "hooks.hpp"
#include "idle_workers.hpp"
#include "limits.hpp"
#include "link.hpp"
#include "settings.hpp"
#include "stalls.hpp"
#include "worker_set.hpp"

namespace ctlpool::detail {

template <class Sync, class Queue>
class Pool;

/// The link of a future that must reach its pool's queue.
template <class Sync, class Queue>
class LinkTo final : public PoolLink<Sync> {
 public:
  explicit LinkTo(Pool<Sync, Queue>& pool) : pool_(&pool) {}

  /// Calls `use(pool)`, and keeps the pool meanwhile, unless it has been destroyed.
  template <class Use>
  void visit(Use use) noexcept {
    const bool is_kept = PermitHolder<Sync>::here(*this) != nullptr;
    const Ref<Pool<Sync, Queue>> kept = is_kept ? Ref<Pool<Sync, Queue>>() : keep();
    if (is_kept || kept) use(is_kept ? *pool_.read() : *kept);
  }

  void take_back(OverflowEntry<Task>* entry) noexcept override;  // in backlog.hpp

  /// Once the pool's threads have been joined.
  void cut() noexcept {
    const typename Sync::Lock lock(mutex_);
    pool_.write() = nullptr;
  }

 private:
  CTLPOOL_NOINLINE Ref<Pool<Sync, Queue>> keep() noexcept {
    const typename Sync::Lock lock(mutex_);
    if (pool_.read() == nullptr) return {};
    return Ref<Pool<Sync, Queue>>::to(*pool_.read());
  }

  typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Pool<Sync, Queue>*> pool_;  // written under mutex_
};

/// A worker, with what its own thread needs.
template <class Sync, class Queue>
struct PoolWorker final : Worker<Sync> {
  explicit PoolWorker(Pool<Sync, Queue>& owner) : pool(owner) {}

  Pool<Sync, Queue>& pool;
  const typename Sync::Inheritance::Starter starter{};
  std::optional<PermitHolder<Sync>> presence;  // here, to outlast the thread_local destructors
  bool has_returned = false;
};

/// It can outlive the object that the user holds: see ending.hpp. The members that change often are
/// aligned away from those that every task reads.
template <class Sync, class Queue>
class Pool : public RefCounted<Sync> {
  static_assert(PoolSync<Sync> && TaskQueue<Queue, Task>);

  template <class, class>
  friend class Admitter;
  template <class, class>
  friend class Permits;
  template <class, class>
  friend class Backlog;
  template <class, class>
  friend class Duty;

 public:
  using Lock = typename Sync::Lock;

  template <class... QueueArguments>
  CTLPOOL_COLD Pool(Settings fixed, const Sizing& sizing, void (*main)(void*),
                    QueueArguments... queue_arguments)
      : settings(std::move(fixed)),
        limits(sizing.validated().bits()),
        worker_main_(main),
        queue_(queue_arguments...),
        keep_alive(sizing.keep_alive) {}

  [[nodiscard]] const auto& queue() const noexcept { return queue_; }
  [[nodiscard]] const Lifecycle<Sync>& lifecycle() const noexcept { return lifecycle_; }

  [[nodiscard]] Limits load_limits() const noexcept { return Limits::from_bits(limits.load()); }

  [[nodiscard]] Limits load_limits(const char* action) const noexcept {
    const Limits seen = load_limits();
    Sync::step(action, seen.bits());
    return seen;
  }

  [[nodiscard]] bool queue_has_work(const char* action) const noexcept {
    const bool has_work = !queue_.empty();
    Sync::step(action, has_work);
    return has_work;
  }

  /// Says which task the calling thread has in hand.
  void tell(const char* verb, const Task& task) const noexcept {
    // A timer is always stamped with its time.
    name_on<Sync>(task, settings.measure_time || Queue::has_delays).tell(verb);
  }

  /// A step that only a pool with timers reports.
  template <class Value = int>
  static void step_if_timed([[maybe_unused]] const char* action,
                            [[maybe_unused]] Value value = 0) noexcept {
    if constexpr (Queue::has_delays) timer_step<Sync>(action, value);
  }

  /// After queueing a task.
  void wake_if_nobody_searches() noexcept {
    if (idle.load("SubmitReadIdle").needs_wake()) wake_one();
  }

  CTLPOOL_RARE void wake_one() noexcept {
    Lock lock(mutex);
    idle.wake_one(lock);
  }

  /// Whether TERMINATED was reached, and every thread joined, by `deadline`.
  CTLPOOL_RARE bool await_termination(TimePoint deadline) {
    if (!lifecycle_.await_terminated(deadline)) return false;
    Lock lock(mutex);
    return workers.join_all(lock, deadline);
  }

  alignas(Sync::cache_line) const Settings settings;
  const Ref<LinkTo<Sync, Queue>> link{new LinkTo<Sync, Queue>(*this)};
  const typename Sync::ForkWatch fork_watch{};
  const Hooks<Sync> hooks{settings, *link};
  StopSource stop_source;
  const StopToken stop_token = stop_source.get_token();
  StopSource series_stop;                                // for periodic tasks only
  typename Sync::template Atomic<std::uint64_t> limits;  // written under mutex

 private:
  void (*const worker_main_)(void*);  // from the maker's library: a caller's may be unloaded
  Lifecycle<Sync> lifecycle_;
  WithOverflow<Sync, Queue, Task> queue_;

 public:
  /// Whether submitters give tasks straight to sleepers.
  const bool hands_off = settings.threads_first || queue_.capacity() == 0;
  EventCount<Sync, Steps::reported> maybe_idle;  // for wait_idle

  alignas(Sync::cache_line) IdleWorkers<Sync> idle;
  BusyCount<Sync> busy{0};
  mutable typename Sync::Mutex mutex;  // the user's code never runs under it
  Counter accepted_directly;           // accepted without passing through the queue

  alignas(Sync::cache_line) WorkerSet<Sync> workers;
  Stalls<Sync> stalls{lifecycle_, link->room};
  typename Sync::template Guarded<Duration> keep_alive;  // guarded by mutex
  Counter rejected, discarded, handed_back, failed_starts;
  const typename Sync::Inheritance inheritance{};
};

}  // namespace ctlpool::detail
