// SPDX-License-Identifier: MIT
// Every change of the count: turning a permit into a thread, and giving one up. While a permit is
// held, submitters may queue tasks and count on it, so each way to give one up looks at the queue.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <system_error>

#include "../core/os/compiler.hpp"
#include "backlog.hpp"
#include "duty.hpp"
#include "pool.hpp"

namespace ctlpool::detail {

template <class Sync>
struct Start {
  Worker<Sync>* worker = nullptr;  // only to be touched while it waits for deliver()
  bool has_failed = false;
  CtlWord after_failure{};
  std::exception_ptr error{};  // null without exceptions
};

enum class Retirement : std::uint8_t { lost_race, stays, leaves };

template <class Sync, class Queue>
class Permits {
 public:
  using Lock = typename Sync::Lock;

  explicit Permits(Pool<Sync, Queue>& pool) noexcept : pool_(pool) {}

  /// Starts a worker for a new task, if the pool is running and below `bound`.
  [[nodiscard]] Start<Sync> start_for_task(std::uint32_t bound, Signal first) const noexcept {
    return add_worker(pool_.lifecycle_.reserve_for_task(bound), first);
  }

  bool prestart() const noexcept {
    const std::uint32_t core = pool_.load_limits("PrestartReadLimits").core;
    const Start<Sync> start = add_worker(reserve_for_queue(core), Signal::look);
    if (start.has_failed) pool_.hooks.report(start.error);
    return start.worker != nullptr;
  }

  /// The look at the queue that is owed after queueing a task, giving up a permit or raising a
  /// limit, with a `word` read since then. Returns whether it started a worker.
  bool ensure_worker(CtlWord word) const noexcept {
    const std::uint32_t bound = shortage_bound(word);
    return bound != 0 && start_if_queued(bound);
  }

  /// By a worker that decided from `seen`. If the queue turns out to need it, it takes its permit
  /// back, which cannot fail as a new thread can.
  [[nodiscard]] CTLPOOL_RARE Retirement retire(Duty<Sync, Queue>& duty, Lock& held,
                                               CtlWord seen) const noexcept {
    if (!pool_.lifecycle_.try_retire(seen)) return Retirement::lost_race;
    const std::uint32_t bound = shortage_bound(seen.minus_permit());
    if (bound != 0 && reserve_if_queued(bound)) return Retirement::stays;
    if constexpr (Queue::has_delays) {
      // Only timers make a worker sleep through SHUTDOWN, and the last of them has gone.
      if (!seen.is_running()) pool_.idle.wake_all(held);
    }
    duty.incur();
    pool_.stalls.wake_helpers();
    return Retirement::leaves;
  }

  /// By a worker that cannot go on, so that another must take its place.
  void resign() const noexcept {
    Duty duty(pool_);
    const CtlWord word = give_back(duty);
    ensure_worker(word);
    offer_permit(word);
  }

  /// Whether a new worker counts as busy until it says otherwise: it may run the user's code.
  [[nodiscard]] bool starts_busy(Signal first) const noexcept {
    return pool_.hands_off && (first != Signal::look || pool_.settings.on_thread_start);
  }

 private:
  /// How many workers a queued task deserves, if that is more than there are, and otherwise 0.
  [[nodiscard]] std::uint32_t shortage_bound(CtlWord word) const noexcept {
    const Limits limits = pool_.load_limits("ShortReadLimits");
    const std::uint32_t wanted = pool_.settings.threads_first ? limits.max : limits.core_or_one();
    if (word.count() >= wanted) return 0;
    // One worker that is not busy watches the clock for all timers.
    return Queue::has_delays && pool_.busy.load() < word.count() ? 0 : wanted;
  }

  [[nodiscard]] CTLPOOL_NOINLINE std::optional<CtlWord> reserve_for_queue(
      std::uint32_t bound) const noexcept {
    return pool_.lifecycle_.reserve_for_queue(
        bound, [&] { return pool_.queue_has_work("ReserveCheckQueue"); });
  }

  [[nodiscard]] std::optional<CtlWord> reserve_if_queued(std::uint32_t bound) const noexcept {
    if (!pool_.queue_has_work("ShortCheckQueue")) return std::nullopt;
    return reserve_for_queue(bound);
  }

  /// For a permit that was not taken for the queue. The JDK's pool omits the look after a failure,
  /// and so strands tasks.
  CTLPOOL_RARE Start<Sync> add_worker(std::optional<CtlWord> granted, Signal first) const noexcept {
    if (!granted) return {};
    Duty duty(pool_);
    Start<Sync> start = start_thread(duty, *granted, first);
    if (start.has_failed) {
      ensure_worker(start.after_failure);
      offer_permit(start.after_failure);
    }
    return start;
  }

  /// The queue's last resort, so a failure is final.
  CTLPOOL_RARE bool start_if_queued(std::uint32_t bound) const noexcept {
    const std::optional<CtlWord> granted = reserve_if_queued(bound);
    if (!granted) return false;
    Duty duty(pool_);
    const Start<Sync> start = start_thread(duty, *granted, Signal::look);
    if (!start.has_failed) return true;
    for (std::size_t left = abandon_queue(duty, start.error); left != 0; --left) {
      pool_.hooks.report(
          make_error([&] { return CancelledError(CancelReason::no_thread, start.error); }));
    }
    offer_permit(start.after_failure);
    return false;
  }

  /// Starts a thread for the permit that `granted` includes, or gives the permit back.
  ///
  /// There is no second look at the state. The permit was granted, and it holds off TIDYING, so a
  /// shutdown that comes now simply has one more worker to wait for.
  CTLPOOL_RARE Start<Sync> start_thread(Duty<Sync, Queue>& duty, CtlWord granted,
                                        Signal first) const noexcept {
    if (pool_.hands_off) pool_.busy.fetch_add(1);  // the factory is the user's code
    Ref<PoolWorker<Sync, Queue>> worker;
    int code = 0;
    std::exception_ptr error = capture([&] {
      worker = Ref(new PoolWorker<Sync, Queue>(pool_));
      code = launch(*worker);
    });
    const bool has_started = !error && code == 0;
    if (pool_.hands_off && !(has_started && starts_busy(first))) pool_.busy.fetch_sub(1);
    if (has_started) {
      Lock lock(pool_.mutex);
      pool_.workers.add(lock, *worker, granted.count());
      Sync::step("StartThread", worker->number);
      worker->signal.store(first);
      worker->wakeup.notify_one();
      return {.worker = worker.disown()};
    }
    Sync::step("StartFails");
    pool_.failed_starts.increment();
    if (!error)
      error = make_error([&] { return std::system_error(code, std::generic_category()); });
    return {.has_failed = true, .after_failure = give_back(duty), .error = std::move(error)};
  }

  int launch(PoolWorker<Sync, Queue>& worker) const {
    const PermitHolder<Sync>* outer = PermitHolder<Sync>::here(*pool_.link);
    const PermitHolder<Sync> starting(*pool_.link, Role::starting, pool_.stalls,
                                      outer != nullptr ? outer->permits + 1 : 1);
    if (starting.is_too_deep()) return EDEADLK;  // the factory keeps asking for threads itself
    [[maybe_unused]] const typename Sync::Inheritance::Loan loan(pool_.inheritance);
    return worker.thread.start(pool_.worker_main_, &worker, pool_.settings.thread);
  }

  CtlWord give_back(Duty<Sync, Queue>& duty) const noexcept {
    duty.incur();
    return pool_.lifecycle_.give_back();
  }

  /// With a worker left at work, its next task makes room. Waking blocked submitters now would only
  /// have them fail to start threads in a loop.
  void offer_permit(CtlWord word) const noexcept {
    if (word.count() == 0 || pool_.stalls.progress() != Progress::possible) {
      pool_.stalls.wake_helpers();
    }
  }

  /// Cancels queued tasks for as long as no permit is held, and returns how many: nothing would
  /// ever run them. on_error is told afterwards, or each task that it submits would be one more.
  std::size_t abandon_queue(Duty<Sync, Queue>& duty,
                            const std::exception_ptr& cause) const noexcept {
    const Presence<Sync> abandoning(*pool_.link, Role::abandoning);
    std::size_t cancelled = 0;
    while (!abandoning.is_too_deep()) {  // if so, an outer call goes on
      // No worker can start or come back without the lock, so a task claimed here has none.
      Task task;
      Lock lock(pool_.mutex);
      const CtlWord word = pool_.lifecycle_.load("AbandonReadWord");
      if (word.count() != 0 || word.at_least(RunState::stop)) break;
      if (!Backlog(pool_).evict(duty, task, &lock)) break;
      if (!task) continue;
      pool_.link->cancelled.increment();
      if (drop(task, CancelReason::no_thread, cause)) ++cancelled;
    }
    return cancelled;
  }

  Pool<Sync, Queue>& pool_;
};

}  // namespace ctlpool::detail
