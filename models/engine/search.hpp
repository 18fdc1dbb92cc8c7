// SPDX-License-Identifier: MIT
// A scenario's decisions, and two ways to walk them: as recorded, and at random.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "footprint.hpp"
#include "sampler.hpp"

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

struct Deviation {
  unsigned number;
  unsigned option;
};

/// An execution is named by the decisions at which it left the usual option: "12.2-40.1", or "0".
using Schedule = std::vector<Deviation>;
[[nodiscard]] std::string to_string(const Schedule& schedule);
[[nodiscard]] std::optional<Schedule> parse_schedule(std::string_view text);

class Search {
 public:
  virtual ~Search() = default;
  [[nodiscard]] virtual unsigned decide(const Decision& decision, const Segment& before) = 0;
  /// Prepares the next execution, if there is one.
  [[nodiscard]] virtual bool advance(const Segment& last) = 0;

  /// Most preemptions are declined, and this says so without the cost of a Decision.
  [[nodiscard]] bool may_preempt_at(unsigned number) const { return number >= next_preemption_; }
  [[nodiscard]] unsigned next_preemption() const { return next_preemption_; }
  /// Whether an execution left a path that an earlier one took with the same decisions.
  [[nodiscard]] bool diverged() const { return diverged_; }

 protected:
  unsigned next_preemption_ = 0;
  bool diverged_ = false;
};

class Replay : public Search {
 public:
  explicit Replay(Schedule schedule) : schedule_(std::move(schedule)) {}
  unsigned decide(const Decision& decision, const Segment& before) override;
  bool advance(const Segment& /*last*/) override { return false; }
  [[nodiscard]] bool fitted() const { return followed_ == schedule_.size(); }

 private:
  Schedule schedule_;
  std::size_t followed_ = 0;
};

/// Has no bound on preemptions, and merges no states.
class RandomSearch : public Search {
 public:
  RandomSearch(std::uint64_t seed, std::uint64_t executions);
  unsigned decide(const Decision& decision, const Segment& before) override;
  bool advance(const Segment& last) override;

 private:
  std::uint64_t seed_;
  std::uint64_t left_;
  unsigned points_ = 0;
  Sampler sampler_;
};

}  // namespace ctlpool::model::detail
