// SPDX-License-Identifier: MIT
// Turning a permit into a thread, and what is owed when that fails.
#pragma once

#include <exception>
#include <memory>
#include <system_error>

#include "pool.hpp"
#include "worker_loop.hpp"

namespace ctlpool::detail {

template <class Sync>
struct Start {
  Worker<Sync>* worker = nullptr;  // only to be touched while it waits for deliver()
  CtlWord after_failure;
  std::exception_ptr error;
};

/// Starts a thread for the permit that `granted` includes, or gives the permit back.
///
/// There is no second look at the state. The permit was granted, and it holds off TIDYING, so a
/// shutdown that comes now simply has one more worker to wait for.
template <class Sync, class Queue>
[[gnu::cold, gnu::noinline]] Start<Sync> start_thread(Pool<Sync, Queue>& pool, CtlWord granted,
                                                      Signal first) noexcept {
  std::unique_ptr<Worker<Sync>> worker;
  int code = 0;
  std::exception_ptr error = capture([&] {
    worker = std::make_unique<Worker<Sync>>(&pool);
    code = worker->thread.start(&WorkerLoop<Sync, Queue>::thread_main, worker.get(),
                                pool.settings.thread);
  });
  if (!error && code == 0) {
    typename Sync::Lock lock(pool.mutex);
    pool.workers.add(lock, *worker, granted.count());
    Sync::step("StartThread", worker->number);
    worker->tell(first);
    return {worker.release(), {}, nullptr};
  }
  Sync::step("StartFails");
  pool.failed_starts.increment();
  if (!error) error = make_error([&] { return std::system_error(code, std::generic_category()); });
  return {nullptr, pool.lifecycle.give_back(), std::move(error)};
}

/// Cancels queued tasks for as long as no permit is held: nothing would ever run them.
template <class Sync, class Queue>
[[gnu::cold, gnu::noinline]] void abandon_queue(Pool<Sync, Queue>& pool,
                                                const std::exception_ptr& cause) noexcept {
  for (;;) {
    // No worker can start or come back without the lock, so a task claimed here has none.
    typename Sync::Lock lock(pool.mutex);
    const CtlWord word = pool.lifecycle.load("AbandonReadWord");
    if (word.count() != 0 || word.at_least(RunState::stop)) return;
    auto claim = pool.queue.evict();
    lock.unlock();
    if (!claim) return;
    Task task;
    claim.take(task);
    if (drop(task, CancelReason::no_thread, cause, &pool.link->cancelled)) {
      pool.settings.report(
          make_error([&] { return CancelledError(CancelReason::no_thread, cause); }));
    }
  }
}

template <class Sync, class Queue>
void settle_failed_start(Pool<Sync, Queue>& pool, CtlWord after_failure) noexcept {
  // With a worker left, its next task makes room. Waking blocked submitters now would only have
  // them fail to start threads in a loop.
  if (after_failure.count() == 0) pool.announce_room();
  pool.settle();
}

/// The queue's last resort, so a failure is final.
template <class Sync, class Queue>
[[gnu::cold, gnu::noinline]] bool start_if_queued(Pool<Sync, Queue>& pool,
                                                  std::uint32_t bound) noexcept {
  const std::optional<CtlWord> granted = pool.reserve_if_queued(bound);
  if (!granted) return false;
  const Start<Sync> start = start_thread(pool, *granted, Signal::look);
  if (start.worker != nullptr) return true;
  abandon_queue(pool, start.error);
  settle_failed_start(pool, start.after_failure);
  return false;
}

/// Whether it started a worker because the queue was short of one.
template <class Sync, class Queue>
bool ensure_worker(Pool<Sync, Queue>& pool, CtlWord word) noexcept {
  const std::uint32_t bound = pool.shortage_bound(word);
  return bound != 0 && start_if_queued(pool, bound);
}

/// Uses a permit that was not taken for the queue. While it was held, submitters may have queued
/// tasks and counted on it, so a failure owes the queue a look. The JDK's pool omits this look, and
/// strands such tasks.
template <class Sync, class Queue>
Start<Sync> add_worker(Pool<Sync, Queue>& pool, CtlWord granted, Signal first) noexcept {
  Start<Sync> start = start_thread(pool, granted, first);
  if (start.worker == nullptr) {
    ensure_worker(pool, start.after_failure);
    settle_failed_start(pool, start.after_failure);
  }
  return start;
}

}  // namespace ctlpool::detail
