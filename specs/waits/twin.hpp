// SPDX-License-Identifier: MIT
// The constants and variables of Waits.tla, in C++. That module says what each is for.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "../rule.hpp"

namespace ctlpool::spec::waits {

/// Numbered as the kernel's step events report them.
enum class Kind : Small { dependent, sleeper, observer };

enum class Place : Small { none, linked, taken };
enum class Saw : Small { nothing, open, over, stale };
enum class At : Small { idle, look, read_followers, take_all, read_observers, take_observers };

inline constexpr std::size_t most_followers = 8;

struct Constants {
  Small followers = most_followers;
};

struct Follower {
  Kind kind = Kind::dependent;
  Place place = Place::none;
  Saw saw = Saw::nothing;
  Small calls = 0;
  bool left = false;
};

struct Thread {
  At at = At::idle;
  Small follower = 0;  ///< From 1.

  [[nodiscard]] At now() const { return at; }
};

struct State {
  bool over = false;
  std::array<Small, 7> padding{};  // to whole words
  std::array<Follower, most_followers> followers{};
  std::array<Thread, 8> threads{};

  /// One that saw the end goes on by itself.
  [[nodiscard]] bool is_at_rest() const {
    const auto moves = [](Follower one) {
      return one.place == Place::taken || one.saw == Saw::over;
    };
    return std::ranges::all_of(threads, [](Thread one) { return one.at == At::idle; }) &&
           std::ranges::none_of(followers, moves);
  }
};

/// A choice's `task` is a follower, from 1.
using Twin = RuleTwin<Constants, State>;
using Move = Twin::Move;

}  // namespace ctlpool::spec::waits

namespace ctlpool::spec {
template <>
std::span<const waits::Twin::Rule> waits::Twin::rules();
template <>
const char* waits::Twin::broken_in(const Constants& constants, const State& state);
}  // namespace ctlpool::spec
