// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <cstdint>

namespace ctlpool::detail {

/// How many of a queue's entries are husks: their task has been cancelled, or run early. Whoever
/// wins the task adds one, and whoever finds its entry spent removes one. Either may come first,
/// and a husk that a worker has just taken still counts.
template <class Sync>
class Husks {
 public:
  /// Returns the new count.
  std::size_t add() noexcept { return at_least_zero(count_.fetch_add(1) + 1); }
  void remove(std::size_t husks = 1) noexcept {
    count_.fetch_sub(static_cast<std::int64_t>(husks));
  }
  [[nodiscard]] std::size_t count() const noexcept { return at_least_zero(count_.load()); }

  /// Husks do not count against a large capacity, where removing one would cost a pass over all the
  /// other entries. A small queue is purged instead.
  [[nodiscard]] std::size_t uncounted_in(std::uint64_t capacity) const noexcept {
    return capacity > Sync::few_entries ? count() : 0;
  }

 private:
  static std::size_t at_least_zero(std::int64_t count) noexcept {
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }

  typename Sync::template Atomic<std::int64_t> count_{0};
};

}  // namespace ctlpool::detail
