// SPDX-License-Identifier: MIT
// The seam for GenMC, which interprets LLVM bitcode and knows no std::thread or std::mutex.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctlpool/core/sync.hpp>

extern "C" {
void __VERIFIER_assume(bool holds) noexcept;
void __VERIFIER_assert_fail(const char* message, const char* file, int line) noexcept;
void* __VERIFIER_malloc(std::size_t bytes) noexcept;
void __VERIFIER_free(void* memory) noexcept;
int __VERIFIER_thread_create(const void* attributes, void* (*entry)(void*), void* body) noexcept;
void* __VERIFIER_thread_join(long thread) noexcept;
}

// weak.py names the function of the kernel whose atomic operations are one step too weak.
#ifndef WEAKENED_FILE
#define WEAKENED_FILE "no file"
#define WEAKENED_FUNCTION ""
#endif

namespace ctlpool::weak {

using Order = std::memory_order;

inline void expect(bool holds, const char* message, int line = __builtin_LINE()) noexcept {
  if (!holds) __VERIFIER_assert_fail(message, "models/weak", line);
}

/// As a defaulted argument, the caller. The optimiser folds all of this away.
struct Site {
  [[gnu::always_inline]] Site(const char* file = __builtin_FILE(),
                              const char* function = __builtin_FUNCTION()) noexcept
      : is_weakened(__builtin_strstr(file, WEAKENED_FILE) != nullptr &&
                    __builtin_strcmp(function, WEAKENED_FUNCTION) == 0) {}

  [[nodiscard, gnu::always_inline]] Order order(Order asked, Order below_seq_cst) const noexcept {
    if (!is_weakened) return asked;
    return asked == Order::seq_cst ? below_seq_cst : Order::relaxed;
  }

  bool is_weakened;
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

/// Guarded is StdSync's own: GenMC reports a race on any plain data.
struct WeakSync : StdSync {
  template <class T>
  using Atomic = WeakAtomic<T>;

  /// It orders no more than the standard promises of a mutex.
  class Mutex {
   public:
    void lock() noexcept {
      int free = 0;
      __VERIFIER_assume(is_held_.compare_exchange_strong(free, 1, Order::acquire));
    }
    void unlock() noexcept { is_held_.store(0, Order::release); }

   private:
    std::atomic<int> is_held_{0};
  };

  class Lock {
   public:
    explicit Lock(Mutex& mutex) noexcept : mutex_(mutex) { lock(); }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
      if (owns_) unlock();
    }
    void lock() noexcept {
      mutex_.lock();
      owns_ = true;
    }
    void unlock() noexcept {
      mutex_.unlock();
      owns_ = false;
    }

   private:
    Mutex& mutex_;
    bool owns_ = false;
  };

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

  [[nodiscard]] static TimePoint now() noexcept { return {}; }
  static void back_off() noexcept {}
  /// A round that found nothing changes nothing, so only the last round of a wait is explored.
  static void yield(unsigned /*round*/) noexcept { __VERIFIER_assume(false); }

  [[nodiscard]] static void* allocate_block(std::size_t bytes) noexcept {
    return __VERIFIER_malloc(bytes);
  }
  static void free_block(void* block, std::size_t /*bytes*/) noexcept { __VERIFIER_free(block); }
  static void check(bool holds, const char* message) noexcept { expect(holds, message); }

  static constexpr std::size_t block_cells = 2;
  static constexpr std::size_t spare_blocks = 1;
  static constexpr std::size_t cache_line = 8;
};

/// Runs each on a thread of its own, and joins them.
template <class First, class... Others>
void race(First first, Others... others) {
  const auto entry = [](void* body) -> void* {
    (*static_cast<First*>(body))();
    return nullptr;
  };
  const int thread = __VERIFIER_thread_create(nullptr, entry, &first);
  if constexpr (sizeof...(others) != 0) race(others...);
  __VERIFIER_thread_join(thread);
}

}  // namespace ctlpool::weak
