// SPDX-License-Identifier: MIT
// Workers that wait for their own pool: for a future, or for room. Such a wait ends only through
// another worker, so the last one to begin it must help itself, or be told that nobody can.
#pragma once

#include <cstdint>

#include "../base/errors.hpp"
#include "../base/intrusive_stack.hpp"
#include "../core/lifecycle.hpp"
#include "../core/os/compiler.hpp"
#include "presence.hpp"
#include "room.hpp"

namespace ctlpool::detail {

/// What must happen for a wait to end.
enum class Needs : std::uint8_t {
  nothing,    ///< It is over.
  no_worker,  ///< Something that the waiter, or a thread outside the pool, can do.
  a_start,    ///< A worker must take a queued task.
  an_end,     ///< A worker must finish a task.
};

class Awaited {
 public:
  [[nodiscard]] virtual Needs needs() const noexcept = 0;

  /// Has the waiter ask again whether it is alone. One that waits for room is woken there.
  virtual void wake() const noexcept {}

 protected:
  ~Awaited() = default;
};

/// Whether any worker of a pool can go on without help.
enum class Progress : std::uint8_t { possible, all_wait, deadlock };

/// One worker's wait, for as long as this lives; with no `holder`, nothing. If it `can_help`, there
/// is a task that it will run itself once no other worker can.
template <class Sync>
class Stall {
 public:
  Stall(const PermitHolder<Sync>* holder, const Awaited& what, bool can_help) noexcept
      : stalls_(holder != nullptr ? &holder->stalls : nullptr),
        permits_(holder != nullptr ? holder->permits : 0),
        awaited_(what),
        can_help_(can_help) {
    if (stalls_ != nullptr) stalls_->add(*this);
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() {
    if (stalls_ != nullptr) stalls_->remove(*this);
  }

  [[nodiscard]] bool is_alone() const noexcept {
    return stalls_ != nullptr && stalls_->progress() != Progress::possible;
  }

  /// Before a sleep by one that cannot help. Throws std::logic_error in place of a deadlock.
  void announce() const {
    if (stalls_ == nullptr) return;
    const Progress progress = stalls_->progress();
    if (progress == Progress::all_wait) stalls_->wake_helpers();
    if (progress == Progress::deadlock && !stalls_->has_deserter()) {
      raise_misuse("deadlock: every worker would be waiting for a task of its own pool");
    }
  }

 private:
  friend class Stalls<Sync>;

  Stalls<Sync>* const stalls_;
  const std::uint32_t permits_;
  const Awaited& awaited_;
  const bool can_help_;
  StackLinks<Stall> links_;
};

template <class Sync>
class Stalls {
 public:
  Stalls(const Lifecycle<Sync>& lifecycle, Room<Sync>& room) noexcept
      : lifecycle_(lifecycle), room_(room) {}

  /// No wait can end under the lock, so if these hold every permit, no task is making progress.
  /// That is why the word is read first.
  [[nodiscard]] CTLPOOL_RARE Progress progress() const noexcept {
    const Lock lock(mutex_);
    const Members& members = members_.read();
    if (members.permits == 0) return Progress::possible;
    const CtlWord word = lifecycle_.load();
    if (members.permits < word.count()) return Progress::possible;
    Progress progress = Progress::deadlock;
    for (const Stall<Sync>* one = members.stack.top(); one != nullptr; one = one->links_.older) {
      const Needs needs = one->awaited_.needs();
      if (needs == Needs::nothing) return Progress::possible;
      const bool is_handed_back = needs == Needs::a_start && word.at_least(RunState::stop);
      if (needs == Needs::no_worker || is_handed_back) progress = Progress::all_wait;
    }
    return progress;
  }

  /// After a worker has begun to wait or has left, since one of them may now be alone. A helper is
  /// counted before it asks that.
  CTLPOOL_RARE void wake_helpers() noexcept {
    room_.wake_all();
    if (helpers_.load() == 0) return;
    const Lock lock(mutex_);
    for (const Stall<Sync>* one = members_.read().stack.top(); one; one = one->links_.older) {
      if (one->can_help_) one->awaited_.wake();
    }
  }

  /// A task has called exit(). Those who wait for it go on waiting, for the process to end.
  void note_deserter() noexcept { has_deserter_.store(true); }
  [[nodiscard]] bool has_deserter() const noexcept { return has_deserter_.load(); }

 private:
  friend class Stall<Sync>;
  using Lock = typename Sync::Lock;

  struct Members {
    IntrusiveStack<Stall<Sync>, &Stall<Sync>::links_> stack;
    std::uint32_t permits = 0;
  };

  CTLPOOL_NOINLINE void add(Stall<Sync>& stall) noexcept {
    const Lock lock(mutex_);
    members_.write().stack.push(stall);
    members_.write().permits += stall.permits_;
    if (stall.can_help_) helpers_.fetch_add(1);
  }

  CTLPOOL_NOINLINE void remove(Stall<Sync>& stall) noexcept {
    const Lock lock(mutex_);
    members_.write().stack.remove(stall);
    members_.write().permits -= stall.permits_;
    if (stall.can_help_) helpers_.fetch_sub(1);
  }

  const Lifecycle<Sync>& lifecycle_;
  Room<Sync>& room_;
  mutable typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Members> members_;  // guarded by mutex_
  typename Sync::template Atomic<std::uint32_t> helpers_{0};
  typename Sync::template Atomic<bool> has_deserter_{false};
};

}  // namespace ctlpool::detail
