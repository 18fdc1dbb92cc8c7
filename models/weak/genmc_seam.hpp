// SPDX-License-Identifier: MIT
// What the checks need of GenMC, which interprets LLVM bitcode and knows no std::thread or
// std::mutex.
#pragma once

#include <atomic>
#include <cstddef>
#include <ctlpool/core/sync.hpp>

extern "C" {
void __VERIFIER_assume(bool holds) noexcept;
void __VERIFIER_assert_fail(const char* message, const char* file, int line) noexcept;
void* __VERIFIER_malloc(std::size_t bytes) noexcept;
void __VERIFIER_free(void* memory) noexcept;
int __VERIFIER_thread_create(const void* attributes, void* (*entry)(void*), void* body) noexcept;
void* __VERIFIER_thread_join(long thread) noexcept;
}

namespace ctlpool::weak {

using Order = std::memory_order;

inline void expect(bool holds, const char* message, int line = __builtin_LINE()) noexcept {
  if (!holds) __VERIFIER_assert_fail(message, "models/weak", line);
}

/// The optimiser folds this away. genmc.py defines the two names.
[[gnu::always_inline]] inline bool is_weakened(const char* file, const char* function) noexcept {
  return __builtin_strstr(file, WEAKENED_FILE) != nullptr &&
         __builtin_strcmp(function, WEAKENED_FUNCTION) == 0;
}

struct Seam : StdSync {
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

  /// A round that found nothing changes nothing, so only the last round of a wait is explored.
  static void yield(unsigned /*round*/) noexcept { __VERIFIER_assume(false); }

  [[nodiscard]] static void* allocate_block(std::size_t bytes) noexcept {
    return __VERIFIER_malloc(bytes);
  }
  static void free_block(void* block, std::size_t /*bytes*/) noexcept { __VERIFIER_free(block); }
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

#define CHECK(name) void name()
