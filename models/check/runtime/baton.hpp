// SPDX-License-Identifier: MIT
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <ctime>

#include "real.hpp"

namespace ctlpool::check {

/// Wakes one particular thread, of this process or another. It leaves errno alone.
class Baton {
 public:
  void pass() {
    passed_.store(1);
    futex(FUTEX_WAKE, 1, nullptr);
  }

  void take() {
    while (passed_.exchange(0) == 0) futex(FUTEX_WAIT, 0, nullptr);
  }

  /// May give up sooner.
  [[nodiscard]] bool take_within(const timespec& patience) {
    if (passed_.load() == 0) futex(FUTEX_WAIT, 0, &patience);
    return passed_.exchange(0) != 0;
  }

 private:
  void futex(int operation, int value, const timespec* patience) {
    const int callers_errno = errno;
    REAL(syscall)(SYS_futex, &passed_, operation, value, patience);
    errno = callers_errno;
  }

  std::atomic<int> passed_ = 0;
};

}  // namespace ctlpool::check
