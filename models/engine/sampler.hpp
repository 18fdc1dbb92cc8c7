// SPDX-License-Identifier: MIT
// Draws one schedule from a seed, in one of four ways.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace ctlpool::model::detail {

/// A thread that may take the next step.
struct Candidate {
  enum class Kind : std::uint8_t {
    ready,
    resting,  ///< It has given way to the others.
    fault,    ///< Its wait would end with an early time-out or a spurious wake-up.
  };
  unsigned thread;
  Kind kind;
  std::uint64_t site = 0;      ///< A hash of where it is.
  std::uint64_t object = 0;    ///< Of its next step, as in a Footprint.
  unsigned spin_round = 0;     ///< If it is in a spin.
  bool is_only_tired = false;  ///< It rests after a long run, and not in a spin.
};

/// How many steps each thread is expected to take on some objects.
struct Weights {
  static constexpr unsigned threads = 16;
  std::uint64_t objects = 0;
  std::array<std::uint16_t, threads> steps{};
};

/// The same of each object, in one execution.
struct Profile {
  std::array<std::array<std::uint16_t, Weights::threads>, 64> steps{};

  void count(unsigned thread, std::uint64_t object);
  /// Those of the sample with this seed: none, of one shared object, or of all.
  [[nodiscard]] Weights weights_for(std::uint64_t seed) const;
};

class Sampler {
 public:
  static constexpr unsigned most_threads = 4096;

  /// `expected_points` is how often earlier executions could have been preempted.
  void begin(std::uint64_t seed, unsigned expected_points, const Weights& weights = {});

  /// Whether to choose a thread at this point, where the running one could go on. Unless it
  /// `matters`, an earlier or a later point is as good.
  [[nodiscard]] bool considers_preempting(const Candidate& running, bool matters);
  /// Whether a thread that would give way is to go on with its spin, which may be a bounded one.
  [[nodiscard]] bool prolongs_spin();
  [[nodiscard]] unsigned pick(std::span<const Candidate> candidates, unsigned usual);
  [[nodiscard]] unsigned pick_value(unsigned count, bool others_are_faults);
  /// The rest of the execution is to have the usual schedule.
  void stop() { last_point_ = 0; }

 private:
  enum class Way : std::uint8_t {
    priorities,  ///< PCT: the highest runs, and at a few random points drops to the lowest.
    by_thread,   ///< A random walk.
    by_site,     ///< The same, but all the threads at one line count as one.
    /// SURW (Zhao et al., ASPLOS 2025): each order of the steps on some objects is as likely as any
    /// other, since a thread's chance to take the next is in proportion to how many it has left.
    weighted,
  };

  std::uint64_t draw();
  bool one_in(std::uint64_t odds) { return draw() % odds == 0; }
  template <class IsEligible>
  const Candidate* best_of(std::span<const Candidate> candidates, const IsEligible& is_eligible);
  const Candidate* pick_by_weight(std::span<const Candidate> candidates);
  void intend(unsigned threads);
  /// Priorities may starve a thread for ever, so a long execution ends on the usual, fair schedule.
  [[nodiscard]] bool is_over() const { return points_ >= last_point_; }

  std::uint64_t state_ = 0;
  Way way_ = Way::priorities;
  std::array<std::uint64_t, 4> drops_{};  ///< The points at which a priority drops.
  std::uint32_t lowest_priority_ = 0;
  std::uint64_t switch_odds_ = 1;
  std::uint64_t burst_odds_ = 0;  ///< Against a switch soon after another; 0 for no bursts.
  unsigned burst_left_ = 0;
  std::uint64_t wake_odds_ = 0;   ///< Against a fault that ends a wait; 0 for never.
  std::uint64_t value_odds_ = 0;  ///< Against any other.
  unsigned longer_spins_ = 0;
  bool cuts_spins_ = false;
  std::uint64_t points_ = 0;
  std::uint64_t last_point_ = 0;
  Weights left_;
  unsigned intended_ = 0;  ///< To take the next step on those objects.
  unsigned known_threads_ = 0;
  std::array<std::uint32_t, most_threads> priorities_{};
};

}  // namespace ctlpool::model::detail
