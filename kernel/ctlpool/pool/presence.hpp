// SPDX-License-Identifier: MIT
// What the calling thread is in the middle of. The user's code may call the pool from anywhere, and
// this is how such a call knows not to wait for itself, or recurse without end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "../core/os/compiler.hpp"
#include "../task/task_source.hpp"
#include "../task/tracked.hpp"
#include "link.hpp"

namespace ctlpool::detail {

/// How deep the pool lets one kind of call nest on one thread.
inline constexpr unsigned most_nesting = 8;

enum class Role : std::uint8_t {
  worker,       ///< From its start to its last thread_local destructor.
  starting,     ///< In the thread factory.
  terminating,  ///< In on_terminated.
  reporting,    ///< In on_error.
  rejecting,    ///< In the rejection handler.
  abandoning,   ///< Destroying tasks that no thread can run.
  hopping,      ///< Offering a coroutine to the pool.
  grouped,      ///< In a task of a TaskGroup, or in a loop.
  adapted,      ///< In a handler that came through an adapter.
  none,
  // These belong to no pool in particular.
  notifying,  ///< Telling the followers of a future.
  waiting,    ///< In a wait, and so perhaps in work that the wait needs.
  calling,    ///< In the user's code that an ended future has set off.
};

/// Made and destroyed on one thread, last in, first out. One that hides another of its role takes
/// that one off the thread's list meanwhile, so a search costs the same at any depth.
template <class Sync>
class Presence {
 public:
  CTLPOOL_NOINLINE Presence(const PoolLink<Sync>& link, Role part) noexcept
      : role(part), link_(key(link, part)), slot_(link.thread_slot()), outer_(innermost()) {
    while (*gap_ != nullptr && !(*gap_)->is(link_, part, part)) gap_ = &(*gap_)->outer_;
    hidden_ = *gap_;
    if (hidden_ != nullptr) {
      *gap_ = hidden_->outer_;
      depth_ += hidden_->depth_;
    }
    slot_ = this;
  }
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;
  ~Presence() {
    *gap_ = hidden_;
    slot_ = outer_;
  }

  /// The calling thread's innermost one in that pool, with a role from `first` to `last`; or null.
  [[nodiscard]] static Presence* find(const PoolLink<Sync>& link, Role first, Role last) noexcept {
    return find(static_cast<Presence*>(link.thread_slot()), key(link, first), first, last);
  }
  [[nodiscard]] static Presence* find(Presence* one, const PoolLink<Sync>* link, Role first,
                                      Role last) noexcept {
    while (one != nullptr && !one->is(link, first, last)) one = one->outer_;
    return one;
  }

  [[nodiscard]] Presence* outer() const noexcept { return outer_; }
  /// The next of the same role and pool.
  [[nodiscard]] Presence* hidden() const noexcept { return hidden_; }
  [[nodiscard]] const PoolLink<Sync>* link() const noexcept { return link_; }
  [[nodiscard]] unsigned depth() const noexcept { return depth_; }
  [[nodiscard]] bool is_too_deep() const noexcept { return depth_ > most_nesting; }

  Role role;

 private:
  static const PoolLink<Sync>* key(const PoolLink<Sync>& link, Role part) noexcept {
    return part > Role::none ? nullptr : &link;
  }

  [[nodiscard]] Presence* innermost() const noexcept { return static_cast<Presence*>(slot_); }

  [[nodiscard]] bool is(const PoolLink<Sync>* link, Role first, Role last) const noexcept {
    return link_ == link && role >= first && role <= last;
  }

  const PoolLink<Sync>* link_;
  void*& slot_;
  Presence* outer_;
  Presence** gap_ = &outer_;  // where hidden_ was
  Presence* hidden_ = nullptr;
  unsigned depth_ = 1;
};

/// What a worker can do for the code that it is running.
template <class Sync>
class Runner {
 public:
  [[nodiscard]] virtual PoolLink<Sync>& link() const noexcept = 0;
  [[nodiscard]] virtual bool runs_awaited_tasks() const noexcept = 0;

  /// Whether another task may still nest on this thread. On a stack of the user's own, such as a
  /// fiber's, the difference is huge.
  [[nodiscard]] bool has_stack() const noexcept {
    return base_ - Sync::stack_position() <= allowance_;
  }

  /// Each runs a task before it returns: one that is queued, unless somebody else wins it, or one
  /// that found no room. If it throws for want of stack instead, the task is untouched.
  virtual void run_awaited(Tracked& task) = 0;
  virtual void run_unqueued(const TaskSource& source) = 0;

  /// Leaves a task to the pool's workers. False only after shutdown_now.
  [[nodiscard]] virtual bool hand_over(OverflowEntry<Task>& entry) noexcept = 0;

  /// Leaves the pool in the middle of a task that will never return.
  virtual void desert() noexcept = 0;

 protected:
  explicit Runner(std::size_t allowance) noexcept : allowance_(allowance) {}
  ~Runner() = default;

  const std::uintptr_t base_ = Sync::stack_position();
  const std::size_t allowance_;
};

template <class Sync>
class Stalls;

/// The presence of a worker or a starter. While it has permits, the pool counts on this thread.
template <class Sync>
struct PermitHolder : Presence<Sync> {
  PermitHolder(const PoolLink<Sync>& link, Role part, Stalls<Sync>& pool_stalls,
               std::uint32_t held) noexcept
      : Presence<Sync>(link, part), stalls(pool_stalls), permits(held) {}

  /// Null unless the calling thread holds a permit of that pool.
  [[nodiscard]] static PermitHolder* here(const PoolLink<Sync>& link) noexcept {
    return holding(Presence<Sync>::find(link, Role::worker, Role::starting));
  }

  /// The same, or else as a worker of any other pool.
  [[nodiscard]] static PermitHolder* anywhere(const PoolLink<Sync>& link) noexcept {
    if (PermitHolder* own = here(link)) return own;
    for (void* innermost : {link.thread_slot(), Sync::thread_slot()}) {
      auto* one = static_cast<Presence<Sync>*>(innermost);
      while (one != nullptr && one->role != Role::worker) one = one->outer();
      if (PermitHolder* holder = holding(one)) return holder;
    }
    return nullptr;
  }

  /// Null unless the calling thread may run that pool's tasks.
  [[nodiscard]] static Runner<Sync>* runner_here(const PoolLink<Sync>& link) noexcept {
    return runner_in(link.thread_slot(), link);
  }
  [[nodiscard]] static Runner<Sync>* runner_in(void* slot, const PoolLink<Sync>& link) noexcept {
    const PermitHolder* holder = holding(Presence<Sync>::find(static_cast<Presence<Sync>*>(slot),
                                                              &link, Role::worker, Role::starting));
    return holder != nullptr ? holder->runner : nullptr;
  }

  [[nodiscard]] static PermitHolder* holding(Presence<Sync>* presence) noexcept {
    auto* one = static_cast<PermitHolder*>(presence);
    return one != nullptr && one->permits != 0 ? one : nullptr;
  }

  Stalls<Sync>& stalls;
  std::uint32_t permits;
  Runner<Sync>* runner = nullptr;  // null unless the thread may run tasks
  bool is_in_exit = false;         // its task has called exit()
};

}  // namespace ctlpool::detail
