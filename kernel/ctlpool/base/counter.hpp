// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <cstdint>

namespace ctlpool::detail {

/// A statistic or a hint. It orders nothing, and no outcome depends on it, so it is not in the
/// seam.
class Counter {
 public:
  [[nodiscard]] std::uint64_t get() const noexcept {
    return value_.load(std::memory_order_relaxed);
  }

  /// From any thread.
  void increment() noexcept { value_.fetch_add(1, std::memory_order_relaxed); }

  /// From the counter's only writer, which needs no locked instruction.
  void set(std::uint64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount) noexcept { set(get() + amount); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

}  // namespace ctlpool::detail
