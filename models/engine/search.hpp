// SPDX-License-Identifier: MIT
// An execution's decisions, and how they are written down.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "footprint.hpp"

namespace ctlpool::model::detail {

/// An execution with more decisions is reported as a livelock.
inline constexpr unsigned max_decisions = 5000;
inline constexpr unsigned max_preemptions = 14;
inline constexpr unsigned no_decision = ~0U;

/// The lowest member of a set that has one bit for each.
[[nodiscard]] constexpr unsigned first_of(unsigned set) noexcept {
  return static_cast<unsigned>(std::countr_zero(set));
}

struct Decision {
  enum class Kind : std::uint8_t {
    preemption,  ///< Which thread runs, when the running one could go on.
    hand_over,   ///< Which thread runs, when it cannot.
    value,       ///< A fault, a stale read, a waiter to wake, or the scenario's own choice.
  };
  Kind kind;
  unsigned number;      ///< Its position in the execution.
  unsigned options;     ///< One bit each.
  unsigned usual;       ///< The option that needs no preemption and no fault.
  std::uint64_t state;  ///< Equal for two prefixes that differ only in independent steps.
  unsigned faults = 0;  ///< Further options that each count as a preemption.
};

/// A decision that did not take its usual option.
struct Choice {
  unsigned number = 0;
  unsigned option = 0;
  std::uint64_t anchor =
      0;                  ///< Its thread and its place there, which survive a change of schedule.
  bool preempts = false;  ///< It is a preemption, or a fault that counts as one.
};

/// An execution is named by the decisions at which it left the usual option: "12.2-40.1", or "0".
using Schedule = std::vector<Choice>;
[[nodiscard]] std::string to_string(std::span<const Choice> schedule);
[[nodiscard]] std::optional<Schedule> parse_schedule(std::string_view text);

}  // namespace ctlpool::model::detail
