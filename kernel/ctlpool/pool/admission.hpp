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

#include "growth.hpp"
#include "pool.hpp"
#include "task_source.hpp"

namespace ctlpool::detail {

template <class Sync, class Queue>
class Admitter {
 public:
  explicit Admitter(Pool<Sync, Queue>& pool) noexcept : pool_(pool) {}

  /// Calls `source` only on acceptance. Throws, having changed nothing, if memory runs out.
  template <class Source>
  [[nodiscard]] bool admit(int priority, const Source& source) {
    Pool<Sync, Queue>& pool = pool_;  // a member would be reloaded after every atomic operation
    const CtlWord word = pool.lifecycle.load("AdmitReadWord");
    if (!word.is_running()) return refuse(Refusal::shutdown);
    const Limits limits = pool.load_limits("AdmitReadLimits");
    if (word.count() < limits.core || word.count() == 0 || pool.hands_off) [[unlikely]] {
      if (give_to_worker(word, limits, source)) return true;
      if (has_no_thread_) return refuse(Refusal::no_thread);
    }
    const Offer offer = pool.queue.offer(priority, source);
    if (offer == Offer::full) [[unlikely]] {
      return grow_or_refuse(limits.max, source);
    }
    return after_offer(pool, offer);
  }

  /// A timer always goes through the queue, so its worker is started first, without it.
  template <class Timer>
  [[nodiscard]] bool admit_timer(TimePoint due, Timer& timer) {
    const CtlWord word = pool_.lifecycle.load();
    if (!word.is_running()) return refuse(Refusal::shutdown);
    const std::uint32_t core = pool_.load_limits().core_or_one();
    if (word.count() < core) grow(core, Signal::look);
    if (has_no_thread_) return refuse(Refusal::no_thread);
    return after_offer(pool_, pool_.queue.offer(due, timer));
  }

  /// Why the task was not accepted.
  Admission refusal() noexcept { return Admission(reason_, std::move(start_error_)); }

 private:
  using Offer = typename Queue::Offer;

  /// Whatever comes before the queue.
  [[gnu::noinline]] bool give_to_worker(CtlWord word, Limits limits, TaskSource source) noexcept {
    if (pool_.hands_off && word.count() != 0) await_spinner(word.count() < limits.max);
    if (pool_.settings.threads_first) {
      return give_to_sleeper(source) ||
             (word.count() < limits.max && give_to_new_worker(limits.max, source));
    }
    if (is_below_core(word, limits) && give_to_new_worker(limits.core_or_one(), source)) {
      return true;
    }
    return pool_.hands_off && give_to_sleeper(source);
  }

  /// With core 0 the first worker brings its task too, so that a failed start can refuse it. Not
  /// if others are queued, though: it would overtake them.
  [[nodiscard]] bool is_below_core(CtlWord word, Limits limits) noexcept {
    return word.count() < limits.core ||
           (word.count() == 0 && !pool_.queue_has_work("AdmitCheckQueue"));
  }

  /// The worker that took the last short task is back sooner than another can be woken or started.
  void await_spinner(bool may_grow) const noexcept {
    constexpr unsigned rounds = 10;
    if (!may_grow && pool_.queue.capacity() != 0) return;  // the queue is quicker still
    for (unsigned round = 0; round < rounds && pool_.idle.has_spinner.get() == 0; ++round) {
      Sync::pause(round);
    }
  }

  bool give_to_sleeper(const TaskSource& source) noexcept {
    if (!pool_.idle.load("AdmitReadIdle").has_sleeper()) return false;
    typename Sync::Lock lock(pool_.mutex);
    Worker<Sync>* sleeper = pool_.idle.claim(lock);
    lock.unlock();
    return deliver(sleeper, source);
  }

  bool give_to_new_worker(std::uint32_t bound, const TaskSource& source) noexcept {
    return deliver(grow(bound, Signal::task_coming), source);
  }

  bool deliver(Worker<Sync>* worker, const TaskSource& source) noexcept {
    if (worker == nullptr) return false;
    pool_.accepted_directly.increment();
    worker->deliver(source);
    return true;
  }

  [[gnu::cold]] Worker<Sync>* grow(std::uint32_t bound, Signal first) noexcept {
    const std::optional<CtlWord> granted = pool_.lifecycle.reserve_for_task(bound);
    if (!granted) return nullptr;
    Start<Sync> start = add_worker(pool_, *granted, first);
    if (start.worker == nullptr) {
      start_error_ = std::move(start.error);
      has_no_thread_ = pool_.lifecycle.load("FailedReadWord").count() == 0;
    }
    return start.worker;
  }

  /// A shutdown closes the queue, so an accepted task stays accepted. What can have changed since
  /// the first read is that the workers have parked or gone.
  bool after_offer(Pool<Sync, Queue>& pool, Offer offer) noexcept {
    if (offer == Offer::closed) return refuse(Refusal::shutdown);
    if (offer == Offer::accepted) pool.wake_if_nobody_searches();
    ensure_worker(pool, pool.lifecycle.load("SubmitReadWord"));
    return true;
  }

  [[gnu::noinline]] bool grow_or_refuse(std::uint32_t max, TaskSource source) noexcept {
    if (give_to_new_worker(max, source)) return true;
    if (has_no_thread_) return refuse(Refusal::no_thread);
    const bool is_running = pool_.lifecycle.load("RefuseReadWord").is_running();
    return refuse(is_running ? Refusal::saturated : Refusal::shutdown);
  }

  bool refuse(Refusal reason) noexcept {
    Sync::step("Refuse");
    reason_ = reason;
    return false;
  }

  Pool<Sync, Queue>& pool_;
  std::exception_ptr start_error_;
  Refusal reason_ = Refusal::none;
  bool has_no_thread_ = false;
};

}  // namespace ctlpool::detail
