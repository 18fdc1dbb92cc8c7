// SPDX-License-Identifier: MIT
// Breadth-first search of every state of a spec. Like TLC it counts distinct states, and the first
// violation that it meets has a shortest trace. Unlike TLC it compares whole states, not hashes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "fair_cycles.hpp"
#include "state_set.hpp"

namespace ctlpool::spec {

template <class Step>
struct Exploration {
  std::size_t states = 0;
  std::size_t transitions = 0;
  const char* broken = nullptr;  ///< The promise, if one was broken.
  std::vector<Step> trace;       ///< A shortest way to break it.
  bool never_ends = false;       ///< From the end of the trace, it may stay unkept for ever.
};

/// `Spec` supplies:
///   State, and Step with a member `State next`
///   State init()
///   void steps(const State&, std::vector<Step>& out)
///   const char* broken_in(const State&), broken_by(const State&, const Step&): a promise or null
///   const char* owed_in(const State&): the promise that is broken if it stays so for ever, or null
///   `fairness`, and bool is_due(const State&, const Step&): whether that calls for the step
template <class Spec>
class Explorer {
 public:
  using State = typename Spec::State;
  using Step = typename Spec::Step;
  using Observer = std::function<void(const State&, const Step&)>;

  explicit Explorer(const Spec& spec) : spec_(spec) {}

  /// Shows `observe` every transition, up to the first violation.
  Exploration<Step> run(const Observer& observe) && {
    Exploration<Step> result;
    seen_.insert(spec_.init());
    parents_.push_back(0);
    result.broken = spec_.broken_in(seen_[0]);
    for (std::uint32_t number = 0; number < seen_.size() && result.broken == nullptr; ++number) {
      expand(number, observe, result);
    }
    result.states = seen_.size();
    if (result.broken != nullptr) return result;
    if (const auto stuck = owing_.first_on_a_fair_cycle()) {
      result.broken = spec_.owed_in(seen_[*stuck]);
      result.trace = trace_to(*stuck);
      result.never_ends = true;
    }
    return result;
  }

 private:
  void expand(std::uint32_t number, const Observer& observe, Exploration<Step>& result) {
    const State state = seen_[number];
    steps_.clear();
    spec_.steps(state, steps_);
    const bool owes = spec_.owed_in(state) != nullptr;
    owing_.add_state(owes);
    for (const Step& step : steps_) {
      ++result.transitions;
      observe(state, step);
      const auto [reached, is_new] = seen_.insert(step.next);
      if (owes) owing_.add_step(reached, spec_.is_due(state, step) ? 1U << step.thread : 0U);
      if (is_new) {
        parents_.push_back(number);
        result.broken = spec_.broken_in(step.next);
      }
      if (result.broken == nullptr) result.broken = spec_.broken_by(state, step);
      if (result.broken != nullptr) {
        result.trace = trace_to(number);
        result.trace.push_back(step);
        return;
      }
    }
  }

  // Only parents are stored, so the steps between them are found again.
  [[nodiscard]] std::vector<Step> trace_to(std::uint32_t number) const {
    std::vector<Step> trace;
    for (; number != 0; number = parents_[number]) {
      std::vector<Step> steps;
      spec_.steps(seen_[parents_[number]], steps);
      const State reached = seen_[number];
      trace.push_back(*std::find_if(steps.begin(), steps.end(), [&](const Step& step) {
        return std::memcmp(&step.next, &reached, sizeof reached) == 0;
      }));
    }
    std::reverse(trace.begin(), trace.end());
    return trace;
  }

  const Spec& spec_;
  StateSet<State> seen_;
  std::vector<std::uint32_t> parents_;
  std::vector<Step> steps_;
  FairCycles owing_{Spec::fairness};
};

}  // namespace ctlpool::spec
