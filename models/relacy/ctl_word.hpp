// SPDX-License-Identifier: MIT
// The harness's own reading of the ctl word. It shares no code with the kernel's, so a mistake
// there is not repeated here.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace ctlpool::model::ctl {

enum State : unsigned { running, shutdown, stop, tidying, terminated };

[[nodiscard]] constexpr unsigned state_of(std::uint64_t word) { return (word >> 29) & 7; }
[[nodiscard]] constexpr unsigned count_of(std::uint64_t word) { return word & 0x1FFFFFFF; }

[[nodiscard]] inline std::string to_string(std::uint64_t word) {
  constexpr std::array names{"RUNNING",    "SHUTDOWN", "STOP",    "TIDYING",
                             "TERMINATED", "INVALID",  "INVALID", "INVALID"};
  return std::string(names[state_of(word)]) + '/' + std::to_string(count_of(word));
}

/// The word is the only atomic in this file.
[[nodiscard]] inline bool is_declared_in(std::string_view file) {
  return file.ends_with("core/lifecycle.hpp");
}

/// Null if one step may change the word so, and otherwise the broken promise.
[[nodiscard]] constexpr const char* judge_change(std::uint64_t before, std::uint64_t after) {
  const unsigned from = state_of(before);
  const unsigned to = state_of(after);
  if (from == to) {
    const bool by_one = after <= before + 1 && before <= after + 1;
    if (!by_one) return "CountExact: the count changed by more than one permit";
    return after > before && from >= stop ? "CountExact: a permit was granted after STOP" : nullptr;
  }
  if (count_of(before) != count_of(after)) return "CountExact: a change of state altered the count";
  const bool rises = (from < to && to <= stop) ||
                     (to == tidying && (from == shutdown || from == stop)) ||
                     (to == terminated && from == tidying);
  if (!rises) return "StateRises: the run state followed no edge of the lifecycle";
  return to >= tidying && count_of(after) != 0 ? "StateRises: TIDYING with a permit held" : nullptr;
}

}  // namespace ctlpool::model::ctl
