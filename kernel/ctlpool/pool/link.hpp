// SPDX-License-Identifier: MIT
// How a future and a thread find their pool.
#pragma once

#include "counter.hpp"
#include "event_count.hpp"
#include "ref.hpp"
#include "tracked.hpp"

namespace ctlpool::detail {

/// The part of a pool that its futures keep alive. Its address is the pool's identity.
template <class Sync>
struct PoolLink final : RefCounted<Sync> {
  Counter cancelled;
  typename Sync::template Atomic<bool> has_husks{false};  // a purge might free a slot
  typename Sync::Mutex mutex;
  typename Sync::template Guarded<void*> pool;  // guarded by mutex; null once it is destroyed
  // For blocked submitters. Workers read it after every task, and submitters write the ref count.
  alignas(Sync::cache_line) EventCount<Sync> room;
};

/// Marks a thread that a pool is waiting for: a worker, or whoever runs the termination hook.
template <class Sync>
struct Presence {
  const PoolLink<Sync>* link = nullptr;
  Presence* outer = nullptr;  // a task of one pool may run another's termination hook
  void* worker = nullptr;     // null unless the thread may run tasks
  void (*run_now)(void* worker, Tracked& task) noexcept = nullptr;

  void enter(const PoolLink<Sync>* pool) noexcept {
    link = pool;
    outer = static_cast<Presence*>(Sync::thread_slot());
    Sync::thread_slot() = this;
  }
  void leave() noexcept { Sync::thread_slot() = outer; }

  /// The calling thread's presence in that pool, or null.
  [[nodiscard]] static Presence* in(const PoolLink<Sync>* pool) noexcept {
    auto* presence = static_cast<Presence*>(Sync::thread_slot());
    while (presence != nullptr && presence->link != pool) presence = presence->outer;
    return presence;
  }
};

}  // namespace ctlpool::detail
