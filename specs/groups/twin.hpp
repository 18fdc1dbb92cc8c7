// SPDX-License-Identifier: MIT
// The constants and variables of Groups.tla, in C++. That module says what each is for.
#pragma once

#include <array>
#include <cstddef>

#include "../rule.hpp"

namespace ctlpool::spec::groups {

enum class Stage : Small { none, posted, taken, finished };
enum class At : Small { idle, waiting, read_cancelled, report, reset, read_failures };

inline constexpr std::size_t most_tasks = 18;

struct Constants {
  Small tasks = most_tasks;
  Small failures = most_tasks;
};

struct Thread {
  At at = At::idle;
  Small before = 0;
  bool clear = false;
  Small covers = 0;
  bool owed = false;

  [[nodiscard]] At now() const { return at; }
};

struct State {
  Small count = 0;
  bool cancelled = false;
  bool error = false;
  Small failures = 0;
  Small thrown = 0;
  Small begun = 0;
  std::array<Stage, most_tasks> tasks{};
  std::array<Thread, 8> threads{};
};

using Twin = RuleTwin<Constants, State>;
using Move = Twin::Move;

}  // namespace ctlpool::spec::groups

namespace ctlpool::spec {
template <>
std::span<const groups::Twin::Rule> groups::Twin::rules();
template <>
const char* groups::Twin::broken_in(const Constants& constants, const State& state);
}  // namespace ctlpool::spec
