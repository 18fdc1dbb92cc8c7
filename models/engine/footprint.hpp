// SPDX-License-Identifier: MIT
// Which objects a part of an execution touched, to tell a preemption that matters from one that
// does not.
//
// Suspending a thread before its next step, and not just after it, matters only if another thread
// then does something that conflicts with that step. The search goes depth first, so it has seen
// all that the others can do in the later suspension by the time it considers the earlier one.
#pragma once

#include <array>
#include <cstdint>

namespace ctlpool::model::detail {

[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) noexcept {
  hash = (hash ^ (hash >> 29)) * 0x9E3779B97F4A7C15 + value;
  return (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93;
}

/// That the reductions can tell apart.
inline constexpr unsigned max_threads = 8;
inline constexpr unsigned no_thread = max_threads;

/// Each object has one bit. Two that share a bit cost time, and lose nothing.
struct Footprint {
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;

  void add(const Footprint& other) {
    reads |= other.reads;
    writes |= other.writes;
  }
  [[nodiscard]] bool conflicts_with(const Footprint& other) const {
    return (writes & (other.reads | other.writes)) != 0 || (reads & other.writes) != 0;
  }
  friend bool operator==(const Footprint&, const Footprint&) = default;
};

/// What can happen from some point on, over all the executions that pass through it.
struct Outlook {
  Footprint step;                   ///< The running thread's next step.
  bool step_blocks_others = false;  ///< Their conflict with it then never shows in a footprint.
  /// For each thread, what the others do in its present suspension, or else in its next.
  std::array<Footprint, max_threads> meanwhile{};

  friend bool operator==(const Outlook&, const Outlook&) = default;
};

/// The part of one execution between two decisions.
class Segment {
 public:
  Footprint current;  ///< Of the running thread, since it was last switched to.

  void note_blocking_others() {
    if (resumed_ == 0) outlook_.step_blocks_others = true;
  }

  /// `from` stops running. `to` is no_thread at the end of the segment.
  void switch_threads(unsigned from, unsigned to) {
    if (resumed_ == 0) outlook_.step.add(current);
    for (unsigned thread = 0; thread < max_threads; ++thread) {
      if (thread != from && !has_resumed(thread)) outlook_.meanwhile[thread].add(current);
    }
    if (to != no_thread) resumed_ |= 1U << to;
    current = {};
  }

  [[nodiscard]] Outlook followed_by(const Outlook& later) const {
    Outlook whole = outlook_;
    if (resumed_ == 0) {
      whole.step.add(later.step);
      whole.step_blocks_others = whole.step_blocks_others || later.step_blocks_others;
    }
    for (unsigned thread = 0; thread < max_threads; ++thread) {
      if (!has_resumed(thread)) whole.meanwhile[thread].add(later.meanwhile[thread]);
    }
    return whole;
  }

 private:
  [[nodiscard]] bool has_resumed(unsigned thread) const { return (resumed_ >> thread & 1) != 0; }

  Outlook outlook_;
  unsigned resumed_ = 0;
};

}  // namespace ctlpool::model::detail
