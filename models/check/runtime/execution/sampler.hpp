// SPDX-License-Identifier: MIT
// Draws one schedule from a seed, in one of three ways.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "thread.hpp"

namespace ctlpool::check {

/// A thread that may take the next step.
struct Candidate {
  enum class Kind : std::uint8_t {
    ready,
    resting,  ///< It has given way to the others.
    fault,    ///< Its wait would end with an early time-out or a spurious wake-up.
  };
  Thread* thread;
  Kind kind;
};

class Sampler {
 public:
  void begin(std::uint64_t seed, unsigned expected_points);

  /// Whether to choose a thread at this point, where the running one could go on.
  [[nodiscard]] bool considers_preempting(Thread& running, bool matters);
  [[nodiscard]] Thread& pick(std::span<const Candidate> candidates, Thread& usual);
  [[nodiscard]] unsigned pick_value(unsigned count, bool others_are_faults);

 private:
  enum class Way : std::uint8_t {
    priorities,  ///< PCT: the highest runs, and at a few random points drops to the lowest.
    by_thread,   ///< A random walk.
    by_site,     ///< The same, but all the threads at one line count as one.
  };

  std::uint64_t draw();
  bool one_in(std::uint64_t odds) { return draw() % odds == 0; }
  Thread* best_of(std::span<const Candidate> candidates, Candidate::Kind kind);
  /// Priorities may starve a thread for ever, so a long execution ends on the usual, fair schedule.
  [[nodiscard]] bool is_over() const {
    return points_ > last_point_ || channel->result.choice_count > max_choices / 2;
  }

  std::uint64_t state_ = 0;
  Way way_ = Way::priorities;
  std::array<std::uint64_t, 4> drops_{};  ///< The points at which a priority drops.
  std::uint64_t lowest_priority_ = 0;
  std::uint64_t switch_odds_ = 1;
  std::uint64_t burst_odds_ = 0;  ///< Against a switch soon after another; 0 for no bursts.
  unsigned burst_left_ = 0;
  std::uint64_t wake_odds_ = 0;   ///< Against a fault that ends a wait; 0 for never.
  std::uint64_t value_odds_ = 0;  ///< Against any other.
  unsigned longer_spins_ = 0;
  std::uint64_t points_ = 0;
  std::uint64_t last_point_ = 0;
};

}  // namespace ctlpool::check
