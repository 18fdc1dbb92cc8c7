// SPDX-License-Identifier: MIT
// Waiting for a pool, and destroying it, on any thread: even on one that the pool is waiting for.
#pragma once

#include <chrono>
#include <system_error>

#include "../core/os/compiler.hpp"
#include "pool.hpp"

namespace ctlpool::detail {

/// Whether the pool is waiting for the calling thread. A worker whose task has called exit() will
/// never be back, so it leaves here, and another drains the queue.
template <class Sync, class Queue>
[[nodiscard]] CTLPOOL_RARE bool is_inside(Pool<Sync, Queue>& pool) noexcept {
  const PermitHolder<Sync>* holder = PermitHolder<Sync>::here(*pool.link);
  if (holder != nullptr && holder->is_in_exit) holder->runner->desert();
  return Presence<Sync>::find(*pool.link, Role::worker, Role::terminating) != nullptr;
}

template <class Sync, class Queue>
void require_outside(Pool<Sync, Queue>& pool, const char* call) {
  if (!is_inside(pool)) return;
  raise_misuse(call,
               " was called on one of the pool's own workers, or in its thread factory or its"
               " on_terminated hook, where it would wait for itself");
}

/// Takes over a reference to a pool that has been shut down.
template <class Sync, class Queue>
CTLPOOL_RARE void join_and_release(void* owned) noexcept {
  auto& pool = *static_cast<Pool<Sync, Queue>*>(owned);
  const bool is_exiting = pool.stalls.has_deserter();
  while (!pool.await_termination(is_exiting ? Sync::now() + std::chrono::milliseconds(1) : never)) {
    if (pool.stalls.progress() == Progress::deadlock) return;  // all wait for the task in exit()
  }
  pool.link->cut();
  pool.release();
}

/// The destructor's last step. A thread that cannot wait for the pool leaves that to a new one.
template <class Sync, class Queue>
CTLPOOL_COLD void end_pool(Pool<Sync, Queue>& pool) noexcept {
  pool.retain();
  if (!is_inside(pool)) return join_and_release<Sync, Queue>(&pool);
  // Without that thread the workers still drain the queue and end, but nobody frees their pool.
  if (const int code = Sync::start_detached(&join_and_release<Sync, Queue>, &pool)) {
    pool.hooks.report(make_error([&] { return std::system_error(code, std::generic_category()); }));
  }
}

}  // namespace ctlpool::detail
