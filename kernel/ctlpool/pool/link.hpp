// SPDX-License-Identifier: MIT
// The part of a pool that its futures keep alive. Its address is the pool's identity.
#pragma once

#include "../base/counter.hpp"
#include "../base/errors.hpp"
#include "../base/ref.hpp"
#include "../core/sync.hpp"
#include "../queues/overflow.hpp"
#include "../task/task.hpp"
#include "room.hpp"

namespace ctlpool::detail {

template <class Sync>
struct PoolLink : RefCounted<Sync> {
  void require_same_process() const {
    if (fork_watch.has_forked()) raise_forked();
  }

  /// Each shared library may have a slot of its own, so all use that of the one that made the pool.
  [[nodiscard]] void*& thread_slot() const noexcept {
    return slot_of_maker_ == &own_slot ? own_slot() : slot_of_maker_();
  }

  /// By whoever has won a task that the pool accepted, to give up its place. It has an `entry` if
  /// it may be in the overflow.
  virtual void take_back(OverflowEntry<Task>* /*entry*/) noexcept {}

  /// Equal for two calls only on one thread.
  [[nodiscard]] const void* thread_identity() const noexcept { return &thread_slot(); }

  Counter cancelled;

  alignas(Sync::cache_line) const typename Sync::ForkWatch fork_watch{};
  Counter long_spins;  // see spin_until()
  Room<Sync> room;     // workers read it after every task, and submitters write the count of owners

 private:
  static void*& own_slot() { return Sync::thread_slot(); }

  void*& (*const slot_of_maker_)() = &own_slot;
};

}  // namespace ctlpool::detail
