// SPDX-License-Identifier: MIT
// How many workers have a task. Only two kinds of pool need to know, and only they count.
//
//  - One that hands tasks to sleepers. A worker is free *before* its task's future is done, so a
//    caller who sees the result, and then no sleeper, knows that one is on its way.
//  - One with timers, where a due timer needs a worker that is not busy. A worker becomes busy and
//    then looks at the queue; a submitter queues its timer and then reads this count.
#pragma once

#include <cstdint>
#include <utility>

namespace ctlpool::detail {

template <class Sync>
using BusyCount = typename Sync::template Atomic<std::uint32_t>;

/// One worker's part in that count. A worker that is free runs none of the user's code.
template <class Sync>
class BusyFlag {
 public:
  /// `count` is null in a pool that does not count.
  explicit BusyFlag(BusyCount<Sync>* count) noexcept : count_(count) {}

  void set() noexcept {
    if (count_ != nullptr && !std::exchange(is_set_, true)) count_->fetch_add(1);
  }
  void clear() noexcept {
    if (std::exchange(is_set_, false)) count_->fetch_sub(1);
  }

  /// Whoever gave the worker its task has counted it.
  void inherit() noexcept { is_set_ = count_ != nullptr; }

 private:
  BusyCount<Sync>* const count_;
  bool is_set_ = false;
};

}  // namespace ctlpool::detail
