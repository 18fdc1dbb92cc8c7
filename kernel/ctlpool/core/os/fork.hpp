// SPDX-License-Identifier: MIT
#pragma once

#include <pthread.h>

namespace ctlpool::detail::os {

/// Tells a forked child from the process that made this object, without a system call.
class ForkWatch {
 public:
  ForkWatch() noexcept {
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { ++forks; });
  }

  [[nodiscard]] bool has_forked() const noexcept { return *forks_ != forks_at_birth_; }

 private:
  static inline unsigned forks = 0;  // written only in a child that has no other thread yet

  const unsigned* forks_ = &forks;  // each shared library may have a count of its own
  unsigned forks_at_birth_ = forks;
};

}  // namespace ctlpool::detail::os
