// SPDX-License-Identifier: MIT
// A small pool built on ctlpool/core/ alone. The three duties are those of core/lifecycle.hpp.
// models/races/mini_pool.cpp checks this very file.
#pragma once

#include <cstdint>
#include <ctlpool/core/lifecycle.hpp>
#include <deque>
#include <functional>
#include <list>
#include <stdexcept>
#include <utility>

/// Starts workers on demand. If no thread can be started, the caller does the work.
template <class Sync = ctlpool::StdSync>
class MiniPool {
 public:
  explicit MiniPool(std::uint32_t max_workers) : max_workers_(max_workers) {
    if (max_workers == 0) throw std::invalid_argument("MiniPool: max_workers must be at least 1");
  }

  /// Runs what is queued, and joins.
  ~MiniPool() {
    shutdown();
    (void)lifecycle_.await_terminated();
    for (typename Sync::Thread& thread : threads_.write()) thread.join();
  }

  /// False after shutdown(). `task` must not throw.
  bool execute(std::function<void()> task) {
    if (!task) throw std::invalid_argument("MiniPool: the task is empty");
    Lock lock(mutex_);
    if (!lifecycle_.load().is_running()) return false;
    queue_.write().push_back(std::move(task));
    changed_.notify_one();
    lock.unlock();

    if (reserve() && !start_thread()) work(WhenIdle::leave);  // duty 1
    return true;
  }

  void shutdown() {
    Lock lock(mutex_);  // so that no task is queued afterwards, and no worker sleeps through it
    lifecycle_.shut_down();
    changed_.notify_all();
    lock.unlock();
    try_terminate();  // duty 3
  }

 private:
  using Lock = typename Sync::Lock;
  enum class WhenIdle { sleep, leave };

  bool has_work() {
    const Lock lock(mutex_);
    return !queue_.read().empty();
  }

  bool reserve() {
    return lifecycle_.reserve_for_queue(max_workers_, [&] { return has_work(); }).has_value();
  }

  void try_terminate() {
    lifecycle_.try_terminate([&] { return !has_work(); }, [] {});
  }

  bool start_thread() noexcept {
    const auto entry = [](void* pool) { static_cast<MiniPool*>(pool)->work(WhenIdle::sleep); };
    const Lock lock(mutex_);
    if (threads_.write().emplace_back().start(entry, this) == 0) return true;
    threads_.write().pop_back();
    return false;
  }

  /// The caller holds a permit, and this gives it back.
  void work(WhenIdle when_idle) noexcept {
    do {
      while (const std::function<void()> task = next_task(when_idle)) task();
      (void)lifecycle_.give_back();
    } while (has_work() && reserve());  // duty 2
    try_terminate();                    // duty 3
  }

  std::function<void()> next_task(WhenIdle when_idle) {
    Lock lock(mutex_);
    while (queue_.read().empty()) {
      if (when_idle == WhenIdle::leave || !lifecycle_.load().is_running()) return nullptr;
      changed_.wait_until(lock, ctlpool::never);
    }
    std::function<void()> task = std::move(queue_.write().front());
    queue_.write().pop_front();
    return task;
  }

  const std::uint32_t max_workers_;
  ctlpool::Lifecycle<Sync> lifecycle_;
  typename Sync::Mutex mutex_;
  typename Sync::Condition changed_;
  typename Sync::template Guarded<std::deque<std::function<void()>>> queue_;   // guarded by mutex_
  typename Sync::template Guarded<std::list<typename Sync::Thread>> threads_;  // likewise
};
