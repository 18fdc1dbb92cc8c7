// SPDX-License-Identifier: MIT
// A wait for a group.
//
// Most tasks of a recursion run inside run(), on the thread that made their group, and a fence for
// each would cost more than all the rest. So that thread counts them with plain stores, and may
// miss a waiter that arrives just as the last one ends. While one is running, a waiter therefore
// also looks by itself, each time after twice as long.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>

#include "../exec/graph_wait.hpp"
#include "group.hpp"

namespace ctlpool::detail {

/// How many of a group's tasks its maker is running inside run(). Only that thread writes it.
template <class Sync>
class MakersTasks {
 public:
  [[nodiscard]] bool has_any() const noexcept {
    return count_.load(std::memory_order_acquire) != 0;
  }

  /// Returns what end() needs.
  [[nodiscard]] unsigned begin() noexcept {
    const unsigned before = count_.load(std::memory_order_relaxed);
    count_.store(before + 1, std::memory_order_relaxed);
    return before;
  }

  /// The group may then be gone.
  void end(unsigned before) noexcept { count_.store(before, std::memory_order_release); }

 private:
  typename Sync::template Atomic<unsigned> count_{0};
};

/// `Base` is a PlainWait or a GraphWait.
template <class Sync, class Base>
class GroupWait final : public Base {
 public:
  template <class Argument>
  GroupWait(Group<Sync>& group, const MakersTasks<Sync>& makers, Argument argument) noexcept
      : Base(group, argument), group_(group), makers_(makers) {}

  /// The maker's first, since one of those may post another before it ends.
  [[nodiscard]] bool is_over() const noexcept { return !makers_.has_any() && group_.is_idle(); }

  [[nodiscard]] bool has_news() const noexcept {
    return Base::has_news() || (!will_look_ && makers_.has_any());
  }

  bool run_needed() {
    this->alarm = never;
    if (Base::run_needed()) return true;
    will_look_ = makers_.has_any();
    if (!will_look_) return false;
    const TimePoint now = Sync::now();
    began_ = (std::min)(began_, now);
    this->alarm = (std::min)(this->alarm, now + (now - began_) + std::chrono::milliseconds(1));
    return false;
  }

 private:
  const Group<Sync>& group_;
  const MakersTasks<Sync>& makers_;
  bool will_look_ = false;
  TimePoint began_ = never;
};

/// Whether all its tasks had ended in time.
template <class Sync>
bool wait_for_group(Group<Sync>& group, const MakersTasks<Sync>& makers, TimePoint deadline,
                    Help help) {
  if (help == Help::as_needed && GraphWait<Sync>::is_worthwhile(group.link())) {
    GroupWait<Sync, GraphWait<Sync>> wait(group, makers, true);
    return wait_until<Sync>(wait, deadline);
  }
  GroupWait<Sync, PlainWait<Sync>> wait(group, makers, help);
  return wait_until<Sync>(wait, deadline);
}

}  // namespace ctlpool::detail
