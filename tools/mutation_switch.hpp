// SPDX-License-Identifier: MIT
// What planting.py puts in a copy of a kernel, so that one build holds every mutant. The variable
// CTLPOOL_MUTANT picks one. With CTLPOOL_TOUCHED set, each that is reached is noted in that file.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

namespace mutation {

/// A mechanical mutant's name is its number, and stays that.
[[gnu::no_sanitize_thread]] constexpr unsigned long id_of(const char* name) noexcept {
  const unsigned long base = *name >= '0' && *name <= '9' ? 10 : 131;
  unsigned long id = *name == '\0' ? ~0UL : 0;
  for (; *name != '\0'; ++name) id = id * base + static_cast<unsigned long>(*name - '0');
  return id;
}

inline const char* const chosen = std::getenv("CTLPOOL_MUTANT");
inline const unsigned long chosen_number = id_of(chosen != nullptr ? chosen : "");
inline const char* const log_file = std::getenv("CTLPOOL_TOUCHED");

template <unsigned long Number>
inline bool is_noted = false;

inline void note(unsigned long number) noexcept {
  char line[24];
  const int file = open(log_file, O_WRONLY | O_APPEND);
  write(file, line, std::snprintf(line, sizeof line, "%lu\n", number));
  close(file);
}

// Not instrumented, or the program checker would take each switch for a step of the program.
template <unsigned long Number>
[[gnu::no_sanitize_thread]] constexpr bool is_on() noexcept {
  if (std::is_constant_evaluated()) return false;
  if (log_file != nullptr && !__atomic_exchange_n(&is_noted<Number>, true, __ATOMIC_RELAXED)) {
    note(Number);
  }
  return Number == chosen_number;
}

/// `a <= b` becomes `a < Bound<Number>{false, true} < b`, which needs no parser to find a and b.
template <unsigned long Number>
struct Bound {
  bool is_greater;
  bool takes_equal;
};

template <unsigned long Number, class Left>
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

template <unsigned long Number, class Left>
constexpr Bounded<Number, Left> operator<(const Left& left, Bound<Number> bound) {
  return {left, bound};
}

}  // namespace mutation
