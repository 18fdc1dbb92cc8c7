// SPDX-License-Identifier: MIT
// The ctl word as the spec sees it: a state and a count. It is packed by arithmetic, where the
// kernel shifts and masks, so that one mistake cannot be in both.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

namespace ctlpool::spec {

enum class Phase : std::uint8_t { running, shutdown, stop, tidying, terminated };

inline constexpr std::uint32_t count_range = 536'870'912;  // 2^29
inline constexpr std::uint32_t largest_count = count_range - 1;

struct Word {
  Phase state = Phase::running;
  std::uint32_t count = 0;

  friend constexpr bool operator==(Word, Word) = default;
};

constexpr std::uint32_t pack(Word word) {
  return static_cast<std::uint32_t>(word.state) * count_range + word.count;
}

constexpr Word unpack(std::uint32_t bits) {
  return {static_cast<Phase>(bits / count_range), bits % count_range};
}

constexpr bool has_room(Word word, std::uint32_t bound) {
  return word.count < std::min(bound, largest_count);
}

/// The edges of the state diagram.
constexpr bool is_edge(Phase from, Phase to) {
  switch (to) {
    case Phase::shutdown:
      return from == Phase::running;
    case Phase::stop:
      return from == Phase::running || from == Phase::shutdown;
    case Phase::tidying:
      return from == Phase::shutdown || from == Phase::stop;
    case Phase::terminated:
      return from == Phase::tidying;
    default:
      return false;
  }
}

inline const char* to_string(Phase state) {
  constexpr std::array names{"RUNNING", "SHUTDOWN", "STOP", "TIDYING", "TERMINATED"};
  const auto index = static_cast<std::size_t>(state);
  return index < names.size() ? names[index] : "INVALID";
}

inline std::string to_string(Word word) {
  return std::string(to_string(word.state)) + "/" + std::to_string(word.count);
}

}  // namespace ctlpool::spec
