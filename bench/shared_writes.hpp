// SPDX-License-Identifier: MIT
// A Sync that counts every write to memory that threads share: what limits scaling on many cores.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctlpool/core/sync.hpp>

namespace bench {

inline std::atomic<std::uint64_t> shared_writes{0};

struct WriteCountingSync : ctlpool::StdSync {
  template <class T>
  class Atomic {
   public:
    Atomic(T initial) : value_(initial) {}

    [[nodiscard]] T load(std::memory_order order = std::memory_order_seq_cst) const {
      return value_.load(order);
    }
    void store(T value, std::memory_order order = std::memory_order_seq_cst) {
      counted().store(value, order);
    }
    T exchange(T value) { return counted().exchange(value); }
    T fetch_add(T value) { return counted().fetch_add(value); }
    T fetch_sub(T value) { return counted().fetch_sub(value); }
    T fetch_or(T value) { return counted().fetch_or(value); }
    bool compare_exchange_strong(T& expected, T value) {
      return counted().compare_exchange_strong(expected, value);
    }

   private:
    std::atomic<T>& counted() {
      ++shared_writes;
      return value_;
    }

    std::atomic<T> value_;
  };

  /// Locking and unlocking are a write each. What the lock guards is not counted.
  struct Lock : StdSync::Lock {
    explicit Lock(Mutex& mutex) : StdSync::Lock(mutex) { shared_writes += 2; }
    void lock() {
      StdSync::Lock::lock();
      shared_writes += 2;
    }
  };
};

}  // namespace bench
