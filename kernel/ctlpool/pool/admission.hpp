// SPDX-License-Identifier: MIT
// One attempt to get a task accepted. What to do about a refusal is the caller's business.
//
//   queue_first:    a new worker below core;  the queue;  a new worker below max.
//   threads_first:  a sleeper;  a new worker below max;  the queue.
//
// A hand-off queue holds nothing, so for it "the queue" means "a sleeper".
#pragma once

#include <cstdint>
#include <exception>

#include "../base/spin.hpp"
#include "../core/os/compiler.hpp"
#include "../task/task_source.hpp"
#include "permits.hpp"
#include "pool.hpp"

namespace ctlpool::detail {

/// On what terms an entry goes to the overflow.
struct OverflowTerms {
  bool when_full = true;        ///< Even if the queue would be full, were the overflow in it.
  bool after_shutdown = false;  ///< Only for a worker, whose permit holds off termination.
  bool may_grow = true;         ///< Whether it may start a worker above the core size.
};

template <class Sync, class Queue>
class Admitter {
 public:
  explicit Admitter(Pool<Sync, Queue>& pool, Name<Sync> task = {}) noexcept
      : pool_(pool), task_(task) {}

  /// Calls `unnamed` only on acceptance. Throws, having changed nothing, if memory runs out.
  template <class Source>
  [[nodiscard]] bool admit(int priority, const Source& unnamed) {
    const auto& source = naming(unnamed, task_);
    Pool<Sync, Queue>& pool = pool_;  // a member would be reloaded after every atomic operation
    const CtlWord word = pool.lifecycle_.load("AdmitReadWord");
    task_.tell("submits");
    if (!word.is_running()) return refuse(Refusal::shutdown);
    const Limits limits = pool.load_limits("AdmitReadLimits");
    if (word.count() < limits.core || word.count() == 0 || pool.hands_off) [[unlikely]] {
      if (give_to_worker(word, limits, source)) return true;
      if (has_no_thread_) return refuse(Refusal::no_thread);
    }
    const Offer offer = pool.queue_.offer(priority, source);
    if (offer == Offer::full) [[unlikely]] {
      return grow_or_refuse(limits.max, source);
    }
    return after_offer(pool, offer);
  }

  /// A timer always goes through the queue, so its worker is started first, without it.
  [[nodiscard]] bool admit_timer(TimePoint due, Timer<Task>& timer) {
    const CtlWord word = pool_.lifecycle_.load();
    if (!word.is_running()) return refuse(Refusal::shutdown);
    const std::uint32_t core = pool_.load_limits().core_or_one();
    if (word.count() < core) grow(core, Signal::look);
    if (has_no_thread_) return refuse(Refusal::no_thread);
    return after_offer(pool_, pool_.queue_.offer(due, timer));
  }

  /// A periodic timer's next run, by the worker of its last, which will itself look at the queue.
  [[nodiscard]] bool admit_again(TimePoint due, Timer<Task>& timer) {
    const Offer offer = pool_.queue_.offer_again(due, timer);
    if (offer == Offer::accepted) pool_.wake_if_nobody_searches();
    return offer != Offer::closed;
  }

  /// Like admit(), with the overflow in place of the queue. A refusal leaves `entry` as it was.
  [[nodiscard]] CTLPOOL_NOINLINE bool admit_overflow(OverflowEntry<Task>& entry,
                                                     OverflowTerms terms) noexcept {
    const RunState limit = terms.after_shutdown ? RunState::stop : RunState::shutdown;
    const CtlWord word = pool_.lifecycle_.load();
    if (word.at_least(limit)) return refuse(Refusal::shutdown);
    if (pool_.settings.measure_time) TaskAccess::stamp(entry.item, ticks(Sync::now()));
    if constexpr (!Queue::has_delays) {
      if (word.is_running() && give_to_worker(word, MovingSource{entry.item}, terms)) return true;
      if (has_no_thread_) return refuse(Refusal::no_thread);
      if (!terms.when_full && is_full(pool_)) return refuse(Refusal::saturated);
    }
    const auto is_open = [&] { return !pool_.lifecycle_.load().at_least(limit); };
    if (pool_.queue_.offer_overflow(entry, is_open)) return after_offer(pool_, Offer::accepted);
    Duty(pool_).incur();
    return refuse(Refusal::shutdown);
  }

  /// Whether the queue would be, were the overflow in it.
  [[nodiscard]] static bool is_full(const Pool<Sync, Queue>& pool) noexcept {
    return pool.queue().is_bounded() && pool.queue().size() >= pool.queue().capacity();
  }

  /// Why the task was not accepted.
  Admission refusal() noexcept { return Admission(reason_, std::move(start_error_)); }

  [[nodiscard]] bool met_failed_start() const noexcept { return met_failed_start_; }

 private:
  /// Whatever comes before the queue.
  CTLPOOL_NOINLINE bool give_to_worker(CtlWord word, Limits limits, TaskSource source) noexcept {
    const bool threads_first = pool_.settings.threads_first;
    const bool needs_sleeper = word.count() < limits.max || pool_.queue_.capacity() == 0;
    if (pool_.hands_off && word.count() != 0 && needs_sleeper) await_free_worker();
    if (threads_first && may_overtake(limits.max) && give_to_sleeper(source)) return true;
    const std::uint32_t bound = threads_first ? limits.max : limits.core_or_one();
    if (may_grow(word, bound) && give_to_new_worker(bound, source)) return true;
    return !threads_first && pool_.hands_off && give_to_sleeper(source);
  }

  /// The same for the overflow, and what comes after a full queue.
  bool give_to_worker(CtlWord word, TaskSource source, OverflowTerms terms) noexcept {
    Limits limits = pool_.load_limits();
    if (!terms.may_grow) limits.max = limits.core_or_one();
    const bool goes_first = word.count() < limits.core_or_one() || pool_.hands_off;
    if (goes_first && give_to_worker(word, limits, source)) return true;
    return !has_no_thread_ && word.count() < limits.max && is_full(pool_) &&
           may_overtake(limits.max) && give_to_new_worker(limits.max, source);
  }

  /// Whether a task may pass the queue on its way to a worker. A lone worker keeps the order.
  [[nodiscard]] bool may_overtake(std::uint32_t max) const noexcept {
    return max > 1 || pool_.queue_.capacity() == 0;
  }

  /// Even with core 0 the first worker brings its task, so that a failed start can refuse it. Not
  /// if others are queued, though: it would overtake them.
  [[nodiscard]] bool may_grow(CtlWord word, std::uint32_t bound) const noexcept {
    return word.count() == 0 ? !pool_.queue_has_work("AdmitCheckQueue") : word.count() < bound;
  }

  void await_free_worker() const noexcept {
    // The worker that took the last short task is back sooner than another is woken or started.
    for (unsigned round = 0; round < short_spin<Sync>() / 4; ++round) {
      if (pool_.idle.has_spinner.get() != 0) break;
      Sync::pause(round);
    }
    // One that is not busy is about to park, or else to retire or take a task.
    await_peer<Sync>([&] {
      return pool_.idle.has_sleeper() || pool_.busy.load() >= pool_.lifecycle_.load().count();
    });
  }

  bool give_to_sleeper(const TaskSource& source) noexcept {
    if (!pool_.idle.load("AdmitReadIdle").has_sleeper()) return false;
    typename Sync::Lock lock(pool_.mutex);
    return pool_.idle.hand_off(lock, [&](Worker<Sync>& sleeper) {
      pool_.busy.fetch_add(1);
      deliver(sleeper, source);
    });
  }

  bool give_to_new_worker(std::uint32_t bound, const TaskSource& source) noexcept {
    Worker<Sync>* worker = grow(bound, Signal::task_coming);
    if (worker == nullptr) return false;
    // After a failed start submitters sleep below max. One may come here with other room unused.
    pool_.link->room.offer_one();
    deliver(*worker, source);
    return true;
  }

  void deliver(Worker<Sync>& worker, const TaskSource& source) noexcept {
    pool_.accepted_directly.increment();
    worker.deliver(source);
  }

  CTLPOOL_COLD Worker<Sync>* grow(std::uint32_t bound, Signal first) noexcept {
    Start<Sync> start = Permits(pool_).start_for_task(bound, first);
    if (start.has_failed) {
      met_failed_start_ = true;
      start_error_ = std::move(start.error);
      has_no_thread_ = pool_.lifecycle_.load("FailedReadWord").count() == 0;
    }
    return start.worker;
  }

  /// A shutdown closes the queue, so an accepted task stays accepted. What can have changed since
  /// the first read is that the workers have parked or gone.
  bool after_offer(Pool<Sync, Queue>& pool, Offer offer) noexcept {
    if (offer == Offer::closed) return refuse(Refusal::shutdown);
    if (offer == Offer::accepted) pool.wake_if_nobody_searches();
    Permits(pool).ensure_worker(pool.lifecycle_.load("SubmitReadWord"));
    return true;
  }

  CTLPOOL_NOINLINE bool grow_or_refuse(std::uint32_t max, TaskSource source) noexcept {
    if (may_overtake(max) && give_to_new_worker(max, source)) return true;
    if (has_no_thread_) return refuse(Refusal::no_thread);
    const bool is_running = pool_.lifecycle_.load("RefuseReadWord").is_running();
    return refuse(is_running ? Refusal::saturated : Refusal::shutdown);
  }

  bool refuse(Refusal reason) noexcept {
    Sync::step("Refuse");
    task_.tell("refuses");
    reason_ = reason;
    return false;
  }

  Pool<Sync, Queue>& pool_;
  std::exception_ptr start_error_;
  Refusal reason_ = Refusal::none;
  bool met_failed_start_ = false;
  bool has_no_thread_ = false;
  const Name<Sync> task_;
};

}  // namespace ctlpool::detail
