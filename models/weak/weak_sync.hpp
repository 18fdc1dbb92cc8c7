// SPDX-License-Identifier: MIT
// A seam on which the atomic operations of any one function of the kernel can be made a step
// weaker: seq_cst becomes acquire or release, and those become relaxed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctlpool/core/sync.hpp>

#ifdef WEAKENED_FILE
#include "genmc_seam.hpp"
#else
#include "checker_seam.hpp"
#endif

namespace ctlpool::weak {

using Order = std::memory_order;

/// As a defaulted argument, the caller.
struct Site {
  [[gnu::always_inline]] Site(const char* file = __builtin_FILE(),
                              const char* function = __builtin_FUNCTION()) noexcept
      : file_(file), function_(function) {}

  [[nodiscard, gnu::always_inline]] Order order(Order asked, Order below_seq_cst) const noexcept {
    if (asked == Order::relaxed || !is_weakened(file_, function_)) return asked;
    return asked == Order::seq_cst ? below_seq_cst : Order::relaxed;
  }

 private:
  const char* file_;
  const char* function_;
};

template <class T>
class WeakAtomic {
 public:
  WeakAtomic(T initial = T()) noexcept : value_(initial) {}

  [[nodiscard, gnu::always_inline]] T load(Order order = Order::seq_cst,
                                           Site site = {}) const noexcept {
    return value_.load(site.order(order, Order::acquire));
  }
  [[gnu::always_inline]] void store(T value, Order order = Order::seq_cst,
                                    Site site = {}) noexcept {
    value_.store(value, site.order(order, Order::release));
  }
  [[gnu::always_inline]] T exchange(T value, Order order = Order::seq_cst,
                                    Site site = {}) noexcept {
    return value_.exchange(value, site.order(order, Order::acq_rel));
  }
  [[gnu::always_inline]] T fetch_add(T value, Order order = Order::seq_cst,
                                     Site site = {}) noexcept {
    return value_.fetch_add(value, site.order(order, Order::acq_rel));
  }
  [[gnu::always_inline]] T fetch_sub(T value, Order order = Order::seq_cst,
                                     Site site = {}) noexcept {
    return value_.fetch_sub(value, site.order(order, Order::acq_rel));
  }
  [[gnu::always_inline]] T fetch_or(T value, Order order = Order::seq_cst,
                                    Site site = {}) noexcept {
    return value_.fetch_or(value, site.order(order, Order::acq_rel));
  }
  [[gnu::always_inline]] bool compare_exchange_strong(T& expected, T desired,
                                                      Order order = Order::seq_cst,
                                                      Site site = {}) noexcept {
    return value_.compare_exchange_strong(expected, desired, site.order(order, Order::acq_rel));
  }

 private:
  std::atomic<T> value_;
};

/// Guarded is StdSync's own: both tools report a race on any plain data.
struct WeakSync : Seam {
  template <class T>
  using Atomic = WeakAtomic<T>;

  /// Nobody blocks. A wait times out at once, and a check asks afterwards who would have slept on.
  struct Condition {
    static inline std::atomic<int> has_waited{0};
    static inline std::atomic<int> has_notified{0};

    bool wait_until(Lock& /*lock*/, TimePoint /*deadline*/) noexcept {
      has_waited.store(1, Order::relaxed);
      return false;
    }
    void notify_one() noexcept { has_notified.store(1, Order::relaxed); }
    void notify_all() noexcept { notify_one(); }
  };

  struct Thread {};

  static constexpr unsigned spin_rounds() noexcept { return 0; }
  [[nodiscard]] static TimePoint now() noexcept { return {}; }
  static void back_off() noexcept {}
  static void check(bool holds, const char* message) noexcept { expect(holds, message); }

  static constexpr std::size_t block_cells = 2;
  static constexpr std::size_t spare_blocks = 1;
  static constexpr std::size_t cache_line = 8;
};

}  // namespace ctlpool::weak
