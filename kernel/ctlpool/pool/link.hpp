// SPDX-License-Identifier: MIT
// The part of a pool that its futures keep alive. Its address is the pool's identity.
#pragma once

#include "../base/counter.hpp"
#include "../base/errors.hpp"
#include "../base/ref.hpp"
#include "../core/sync.hpp"
#include "room.hpp"

namespace ctlpool::detail {

template <class Sync>
struct PoolLink : RefCounted<Sync> {
  void require_same_process() const {
    if (fork_watch.has_forked()) raise_forked();
  }

  /// Equal for two calls only on one thread.
  [[nodiscard]] const void* thread_identity() const noexcept { return &thread_slot(); }

  Counter cancelled;

  /// Each shared library may have a slot of its own, so all use that of the one that made the pool.
  alignas(Sync::cache_line) void*& (*const thread_slot)() = &own_slot;
  const typename Sync::ForkWatch fork_watch{};
  Counter long_spins;  // see spin_until()
  Room<Sync> room;     // workers read it after every task, and submitters write the count of owners

 private:
  static void*& own_slot() { return Sync::thread_slot(); }
};

}  // namespace ctlpool::detail
