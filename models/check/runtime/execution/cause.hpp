// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>

#include "../../../engine/turns.hpp"

namespace ctlpool::check {

using model::detail::Nanoseconds;
using model::detail::never;

/// Anything through which one thread can affect another. Two steps with no cause in common can be
/// swapped, so the search needs only one of their orders.
struct Cause {
  std::uint64_t bit = 0;      ///< In a Footprint.
  std::uint64_t history = 0;  ///< That of its last writer, at the write.
  Nanoseconds time = 0;       ///< The latest that a writer had read from the clock.
  unsigned version = 0;       ///< Counts the writes that were not rounds of a spin.
  unsigned waiters = 0;       ///< Threads whose next step needs something of it.
  std::uintptr_t word = 0;    ///< Where it is in the program's memory, if anywhere.
  bool is_busy = false;       ///< With an Indivisible.
};

}  // namespace ctlpool::check
