// SPDX-License-Identifier: MIT
#include "sampler.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "footprint.hpp"

namespace ctlpool::model::detail {

void Profile::count(unsigned thread, std::uint64_t object) {
  if (thread >= Weights::threads || object == 0) return;
  std::uint16_t& count = steps[static_cast<unsigned>(std::countr_zero(object))][thread];
  if (count != 0xFFFF) ++count;
}

Weights Profile::weights_for(std::uint64_t seed) const {
  Weights weights;
  if (seed % 3 != 2) return weights;
  const bool takes_all = seed / 3 % 4 == 0;
  std::uint64_t total = 0;
  for (unsigned object = 0; object < steps.size(); ++object) {
    const auto& counts = steps[object];
    const unsigned sum = std::accumulate(counts.begin(), counts.end(), 0U);
    if (sum == *std::max_element(counts.begin(), counts.end())) continue;  // it is not shared
    total += sum;
    if (!takes_all && (mix(mix(seed, object), 0) >> 16) % total >= sum) continue;
    if (!takes_all) weights = {};
    weights.objects |= std::uint64_t{1} << object;
    for (unsigned thread = 0; thread < Weights::threads; ++thread)
      weights.steps[thread] = static_cast<std::uint16_t>(weights.steps[thread] + counts[thread]);
  }
  return weights;
}

std::uint64_t Sampler::draw() { return mix(mix(++state_, 1), 2) >> 16; }

void Sampler::begin(std::uint64_t seed, unsigned expected_points, const Weights& weights) {
  state_ = mix(seed, seed);
  const std::uint64_t points = std::max(expected_points, 2U);
  // Some bugs need a switch at nearly every step, and others one long undisturbed run.
  const auto odds_up_to_points = [&] {
    return std::uint64_t{2} << draw() % std::bit_width(points);
  };
  constexpr std::array ways{Way::priorities, Way::by_site, Way::priorities, Way::by_thread};
  constexpr std::uint64_t affordable_switches = 2000;

  // A long execution has few samples, so each must try many places, with switches close together.
  const bool is_long = points > 10 * affordable_switches;
  way_ = weights.objects != 0 ? Way::weighted : is_long ? Way::by_thread : ways[seed % ways.size()];
  drops_ = {};
  std::generate_n(drops_.begin(), draw() % (drops_.size() + 1),
                  [&] { return 1 + draw() % points; });
  lowest_priority_ = static_cast<std::uint32_t>(drops_.size()) + 1;
  switch_odds_ = (one_in(2) ? 1 + draw() % 4 : odds_up_to_points()) + points / affordable_switches;
  if (is_long) switch_odds_ = points / affordable_switches;
  burst_odds_ = is_long ? 2 + draw() % 4 : 0;
  wake_odds_ = one_in(2) ? 0 : odds_up_to_points();
  value_odds_ = one_in(3) ? 0 : odds_up_to_points();
  // A spin that runs out costs as much as many samples, so few let it. At each power of two, one
  // lets even a very long spin do so.
  const bool is_patient = seed % 8 == 0 && std::has_single_bit(seed % (std::uint64_t{1} << 40));
  longer_spins_ = is_patient ? 256 : 0;
  cuts_spins_ = !is_patient && !one_in(16);
  points_ = burst_left_ = known_threads_ = 0;
  last_point_ = 4 * points + 1000;
  left_ = weights;
  intend(~0U);
}

bool Sampler::considers_preempting(const Candidate& running, bool matters) {
  if (running.spin_round != 0)
    return !is_over() && one_in(cuts_spins_ ? 2 : std::uint64_t{16} * running.spin_round);
  if (!matters && (running.object & left_.objects) == 0) return false;
  ++points_;
  if (is_over()) return false;
  if (burst_left_ != 0 && --burst_left_ != 0) return one_in(burst_odds_);
  if (way_ == Way::by_site || way_ == Way::by_thread) {
    const bool switches = one_in(switch_odds_);
    if (switches && burst_odds_ != 0 && one_in(2)) burst_left_ = 16;
    return switches;
  }
  if (std::count(drops_.begin(), drops_.end(), points_) != 0)
    priorities_[running.thread] = --lowest_priority_;
  return true;
}

bool Sampler::prolongs_spin() { return !is_over() && longer_spins_ != 0 && longer_spins_-- != 0; }

template <class IsEligible>
const Candidate* Sampler::best_of(std::span<const Candidate> candidates,
                                  const IsEligible& is_eligible) {
  const std::uint64_t salt = draw();
  const Candidate* best = nullptr;
  std::array<std::uint64_t, 3> best_rank{};
  for (const Candidate& one : candidates) {
    if (!is_eligible(one)) continue;
    while (known_threads_ <= one.thread)
      priorities_[known_threads_++] = static_cast<std::uint32_t>(draw() >> 17) + 8;
    std::array<std::uint64_t, 3> rank{cuts_spins_ && one.spin_round == 0 ? 1U : 0U, 0, draw()};
    if (way_ == Way::by_site) rank[1] = mix(mix(salt, one.site), 0);
    if (way_ == Way::priorities && one.kind == Candidate::Kind::ready)
      rank[1] = priorities_[one.thread];
    if (best == nullptr || rank > best_rank) {
      best = &one;
      best_rank = rank;
    }
  }
  return best;
}

/// `threads` has one bit for each that it may be.
void Sampler::intend(unsigned threads) {
  std::uint64_t total = 0;
  for (unsigned thread = 0; thread < Weights::threads; ++thread) {
    // One that has outrun its estimate keeps a small chance.
    const std::uint64_t weight = std::uint64_t{64} * left_.steps[thread] + (threads != ~0U ? 1 : 0);
    if ((threads >> thread & 1) != 0 && weight != 0 && draw() % (total += weight) < weight)
      intended_ = thread;
  }
}

const Candidate* Sampler::pick_by_weight(std::span<const Candidate> candidates) {
  const auto counts = [&](const Candidate& one) {
    return (one.object & left_.objects) != 0 && one.thread < Weights::threads;
  };
  const auto may_go = [&](const Candidate& one) {
    return one.kind == Candidate::Kind::ready && (!counts(one) || one.thread == intended_);
  };
  const Candidate* picked = best_of(candidates, may_go);
  if (picked == nullptr || picked->spin_round != 0) {
    unsigned held_back = 0;
    for (const Candidate& one : candidates) {
      if (one.kind == Candidate::Kind::ready && counts(one)) held_back |= 1U << one.thread;
    }
    intend(held_back);
    picked = best_of(candidates, may_go);
  }
  if (picked == nullptr || !counts(*picked)) return picked;
  if (left_.steps[picked->thread] != 0) --left_.steps[picked->thread];
  intend(~0U);
  return picked;
}

unsigned Sampler::pick(std::span<const Candidate> candidates, unsigned usual) {
  if (is_over()) return usual;
  const auto of_kind = [](Candidate::Kind kind) {
    return [kind](const Candidate& one) { return one.kind == kind; };
  };
  const Candidate* picked = nullptr;
  if (wake_odds_ != 0 && one_in(wake_odds_))
    picked = best_of(candidates, of_kind(Candidate::Kind::fault));
  if (picked == nullptr) {
    picked = way_ == Way::weighted ? pick_by_weight(candidates)
                                   : best_of(candidates, of_kind(Candidate::Kind::ready));
  }
  return picked != nullptr ? picked->thread : usual;
}

unsigned Sampler::pick_value(unsigned count, bool others_are_faults) {
  if (is_over()) return 0;
  if (!others_are_faults) return static_cast<unsigned>(draw() % count);
  if (value_odds_ == 0 || !one_in(value_odds_)) return 0;
  return 1 + static_cast<unsigned>(draw() % (count - 1));
}

}  // namespace ctlpool::model::detail
