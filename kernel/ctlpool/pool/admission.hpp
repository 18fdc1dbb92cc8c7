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

  /// Moves from `source` only on acceptance. Throws, having changed nothing, if memory runs out.
  Admission admit(int priority, const TaskSource& source) {
    const CtlWord word = pool_.lifecycle.load("AdmitReadWord");
    if (!word.is_running()) return refuse(Refusal::shutdown);
    const Limits limits = pool_.load_limits("AdmitReadLimits");

    if (pool_.settings.threads_first) {
      if (give_to_sleeper(source)) return {};
      if (word.count() < limits.max && give_to_new_worker(limits.max, source)) return {};
    } else {
      if (is_below_core(word, limits) && give_to_new_worker(limits.core_or_one(), source)) {
        return {};
      }
      if (pool_.hands_off() && give_to_sleeper(source)) return {};
    }
    if (has_no_thread_) return refuse(Refusal::no_thread);

    const Offer offer = pool_.queue.offer(priority, source);
    if (offer != Offer::full) return after_offer(offer);
    return give_to_new_worker(limits.max, source) ? Admission() : refuse_full();
  }

  /// A timer always goes through the queue, so its worker is started first, without it.
  template <class Timer>
  Admission admit_timer(TimePoint due, Timer& timer) {
    const CtlWord word = pool_.lifecycle.load();
    if (!word.is_running()) return refuse(Refusal::shutdown);
    const std::uint32_t core = pool_.load_limits().core_or_one();
    if (word.count() < core) grow(core, Signal::look);
    if (has_no_thread_) return refuse(Refusal::no_thread);
    return after_offer(pool_.queue.offer(due, timer));
  }

 private:
  using Offer = typename Queue::Offer;

  /// With core 0 the first worker brings its task too, so that a failed start can refuse it. Not
  /// if others are queued, though: it would overtake them.
  [[nodiscard]] bool is_below_core(CtlWord word, Limits limits) noexcept {
    return word.count() < limits.core ||
           (word.count() == 0 && !pool_.queue_has_work("AdmitCheckQueue"));
  }

  [[gnu::noinline]] bool give_to_sleeper(const TaskSource& source) noexcept {
    if (!pool_.idle.load("AdmitReadIdle").has_sleeper()) return false;
    typename Sync::Lock lock(pool_.mutex);
    Worker<Sync>* sleeper = pool_.idle.claim(lock);
    lock.unlock();
    return deliver(sleeper, source);
  }

  [[gnu::noinline]] bool give_to_new_worker(std::uint32_t bound,
                                            const TaskSource& source) noexcept {
    return deliver(grow(bound, Signal::task_coming), source);
  }

  bool deliver(Worker<Sync>* worker, const TaskSource& source) noexcept {
    if (worker == nullptr) return false;
    pool_.accepted_directly.increment();
    worker->deliver(source);
    return true;
  }

  Worker<Sync>* grow(std::uint32_t bound, Signal first) noexcept {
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
  Admission after_offer(Offer offer) noexcept {
    if (offer == Offer::closed) return refuse(Refusal::shutdown);
    if (offer == Offer::accepted) pool_.wake_if_nobody_searches();
    ensure_worker(pool_, pool_.lifecycle.load("SubmitReadWord"));
    return {};
  }

  [[gnu::noinline]] Admission refuse_full() noexcept {
    if (has_no_thread_) return refuse(Refusal::no_thread);
    const bool is_running = pool_.lifecycle.load("RefuseReadWord").is_running();
    return refuse(is_running ? Refusal::saturated : Refusal::shutdown);
  }

  Admission refuse(Refusal reason) noexcept {
    Sync::step("Refuse");
    return Admission(reason, std::move(start_error_));
  }

  Pool<Sync, Queue>& pool_;
  std::exception_ptr start_error_;
  bool has_no_thread_ = false;
};

}  // namespace ctlpool::detail
