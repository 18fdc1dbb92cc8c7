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
inline bool is_noted = false;

inline void note(int number) noexcept {
  char line[16];
  const int file = open(log_file, O_WRONLY | O_APPEND);
  write(file, line, std::snprintf(line, sizeof line, "%d\n", number));
  close(file);
}

// Not instrumented, or the program checker would take each switch for a step of the program.
template <int Number>
[[gnu::no_sanitize_thread]] constexpr bool is_on() noexcept {
  if (std::is_constant_evaluated()) return false;
  if (log_file != nullptr && !__atomic_exchange_n(&is_noted<Number>, true, __ATOMIC_RELAXED)) {
    note(Number);
  }
  return Number == chosen_number;
}

/// `a <= b` becomes `a < Bound<Number>{false, true} < b`, which needs no parser to find a and b.
template <int Number>
struct Bound {
  bool is_greater;
  bool takes_equal;
};

template <int Number, class Left>
struct Bounded {
  const Left& left;
  Bound<Number> bound;

  /// The mutant counts as reached only where it would give another answer.
  template <class Right>
  constexpr bool operator<(const Right& right) const {
    if (left == right) return bound.takes_equal != is_on<Number>();
    return bound.is_greater ? left > right : left < right;
  }
};

template <int Number, class Left>
constexpr Bounded<Number, Left> operator<(const Left& left, Bound<Number> bound) {
  return {left, bound};
}

}  // namespace mutation
