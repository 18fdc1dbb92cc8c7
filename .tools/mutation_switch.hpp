// SPDX-License-Identifier: MIT
// What mutations.py writes into a kernel, so that one build holds every mutant. The variable
// CTLPOOL_MUTATION picks one. With CTLPOOL_TOUCHED set, each that is reached is noted in that file.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

namespace mutation {

inline const char* const chosen = std::getenv("CTLPOOL_MUTATION");
inline const int chosen_number = chosen == nullptr ? -1 : std::atoi(chosen);
inline const char* const log_file = std::getenv("CTLPOOL_TOUCHED");

template <int Number>
inline std::atomic<bool> is_noted{false};

inline void note(int number) noexcept {
  char line[16];
  const int file = open(log_file, O_WRONLY | O_APPEND);
  write(file, line, std::snprintf(line, sizeof line, "%d\n", number));
  close(file);
}

template <int Number>
constexpr bool is_on() noexcept {
  if (std::is_constant_evaluated()) return false;
  if (log_file != nullptr && !is_noted<Number>.exchange(true, std::memory_order_relaxed)) {
    note(Number);
  }
  return Number == chosen_number;
}

/// `a <= b` becomes `a < Bound{false, true} < b`, which needs no parser to find a and b.
struct Bound {
  bool is_greater;
  bool takes_equal;
};

template <class Left>
struct Bounded {
  const Left& left;
  Bound bound;

  template <class Right>
  constexpr bool operator<(const Right& right) const {
    if (bound.is_greater) return bound.takes_equal ? left >= right : left > right;
    return bound.takes_equal ? left <= right : left < right;
  }
};

template <class Left>
constexpr Bounded<Left> operator<(const Left& left, Bound bound) {
  return {left, bound};
}

}  // namespace mutation
