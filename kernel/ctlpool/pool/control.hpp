// SPDX-License-Identifier: MIT
// What a pool's owner does to it: resize, prestart, shut down, wait.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "growth.hpp"
#include "pool.hpp"

namespace ctlpool::detail {

template <class Sync, class Queue>
[[nodiscard]] Sizing current_sizing(const Pool<Sync, Queue>& pool,
                                    typename Sync::Lock& /*held*/) noexcept {
  const Limits limits = pool.load_limits();
  return {limits.core, limits.max, pool.keep_alive.read(), limits.core_timeout};
}

/// Applies `edit(Sizing&)` as one step. If the result is invalid it throws and changes nothing.
template <class Sync, class Queue, class Edit>
void change_sizing(Pool<Sync, Queue>& pool, Edit edit) {
  typename Sync::Lock lock(pool.mutex);
  const Sizing before = current_sizing(pool, lock);
  Sizing after = before;
  edit(after);
  const Limits limits = after.validated();
  pool.keep_alive.write() = after.keep_alive;
  pool.limits.store(limits.bits());
  Sync::step("SetLimits", limits.bits());
  const bool sleepers_must_rethink = after.core < before.core || after.max < before.max ||
                                     (after.core_timeout && !before.core_timeout) ||
                                     after.keep_alive != before.keep_alive;
  if (sleepers_must_rethink) pool.idle.wake_all(lock);
  lock.unlock();
  pool.announce_room();

  // New room is for the tasks already queued, at one worker each.
  std::size_t queued = pool.queue.size();
  Sync::step("ResizeCountQueue", queued);
  while (queued != 0 && ensure_worker(pool, pool.lifecycle.load("ResizeReadWord"))) --queued;
}

template <class Sync, class Queue>
bool prestart(Pool<Sync, Queue>& pool) noexcept {
  const std::optional<CtlWord> granted =
      pool.reserve_for_queue(pool.load_limits("PrestartReadLimits").core);
  if (!granted) return false;
  const Start<Sync> start = add_worker(pool, *granted, Signal::look);
  if (start.worker == nullptr) pool.settings.report(start.error);
  return start.worker != nullptr;
}

/// Follows the change of state, so that whoever finds the queue closed also finds the pool shut
/// down. An offer that slips in between is accepted, and TIDYING waits for it.
template <class Sync, class Queue>
[[gnu::cold, gnu::noinline]] void close_and_wake(Pool<Sync, Queue>& pool) noexcept {
  pool.queue.close();
  typename Sync::Lock lock(pool.mutex);
  pool.idle.wake_all(lock);
  lock.unlock();
  pool.announce_room();
}

template <class Sync, class Queue>
void shut_down(Pool<Sync, Queue>& pool) noexcept {
  pool.lifecycle.shut_down();
  close_and_wake(pool);
  pool.settle();
}

template <class Sync, class Queue>
std::vector<Task> shut_down_now(Pool<Sync, Queue>& pool) {
  pool.lifecycle.stop();
  close_and_wake(pool);
  pool.stop_source.request_stop();

  std::vector<Task> unrun;
  unrun.reserve(pool.queue.size());  // if this throws, the tasks are still there for a second try
  while (auto claim = pool.queue.evict()) {
    Task task;
    claim.take(task);
    Tracked* tracked = TaskAccess::tracked(task);
    if (tracked != nullptr && !tracked->disown()) continue;
    pool.handed_back.increment();
    unrun.push_back(std::move(task));
  }
  pool.settle();
  return unrun;
}

template <class Sync, class Queue>
void discard_oldest(Pool<Sync, Queue>& pool) noexcept {
  auto claim = pool.queue.evict();
  if (!claim) return;
  Task task;
  claim.take(task);
  drop(task, CancelReason::discarded, nullptr, &pool.discarded);
  pool.announce_room();
  pool.settle();
}

template <class Sync, class Queue>
[[nodiscard]] bool is_inside(const Pool<Sync, Queue>& pool) noexcept {
  return Presence<Sync>::in(pool.link.get()) != nullptr;
}

template <class Sync, class Queue>
void require_outside(const Pool<Sync, Queue>& pool, const char* call) {
  if (!is_inside(pool)) return;
  raise(std::logic_error(std::string("ctlpool: ") + call +
                         " was called on one of the pool's own workers, or in its on_terminated"
                         " hook, where it would wait for itself"));
}

template <class Sync, class Queue>
[[gnu::cold, gnu::noinline]] bool await_termination(Pool<Sync, Queue>& pool, TimePoint deadline) {
  if (!pool.lifecycle.await_terminated(deadline)) return false;
  typename Sync::Lock lock(pool.mutex);
  return pool.workers.join_all(lock, deadline);
}

template <class Sync, class Queue>
bool wait_idle(Pool<Sync, Queue>& pool, TimePoint deadline) {
  return pool.maybe_idle.await(
      [&] {
        // The queue first: whoever took a task from it is then seen awake, or has finished.
        typename Sync::Lock lock(pool.mutex);
        const std::optional<TimePoint> due = pool.queue.next_due();
        if (due && *due <= Sync::now()) return false;
        return pool.lifecycle.load().count() == pool.idle.sleeping(lock);
      },
      deadline);
}

}  // namespace ctlpool::detail
