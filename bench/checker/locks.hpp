// SPDX-License-Identifier: MIT
#pragma once

#include <mutex>
#include <thread>

/// Three threads each lock five times.
inline int count_under_a_lock() {
  std::mutex mutex;
  int count = 0;
  const auto add = [&] {
    for (int round = 0; round < 5; ++round) {
      const std::lock_guard lock(mutex);
      ++count;
    }
  };
  std::thread first(add);
  std::thread second(add);
  std::thread third(add);
  first.join();
  second.join();
  third.join();
  return count;
}
