// SPDX-License-Identifier: MIT
#include "sampler.hpp"

#include <algorithm>
#include <bit>

namespace ctlpool::check {

std::uint64_t Sampler::draw() { return mix(mix(++state_, 1), 2) >> 16; }

void Sampler::begin(std::uint64_t seed, unsigned expected_points) {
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
  way_ = is_long ? Way::by_thread : ways[seed % ways.size()];
  std::generate_n(drops_.begin(), draw() % (drops_.size() + 1),
                  [&] { return 1 + draw() % points; });
  lowest_priority_ = drops_.size() + 1;
  switch_odds_ = (one_in(2) ? 1 + draw() % 4 : odds_up_to_points()) + points / affordable_switches;
  if (is_long) {
    switch_odds_ = points / affordable_switches;
    burst_odds_ = 2 + draw() % 4;
  }
  wake_odds_ = one_in(2) ? 0 : odds_up_to_points();
  value_odds_ = one_in(3) ? 0 : odds_up_to_points();
  longer_spins_ = one_in(16) ? 32 : 0;
  last_point_ = 4 * points + 1000;
}

bool Sampler::considers_preempting(Thread& running, bool matters) {
  if (running.spin.is_spinning())
    return !is_over() && one_in(std::uint64_t{4} * running.spin.round());
  if (!matters) return false;
  ++points_;
  if (is_over()) return false;
  if (burst_left_ != 0 && --burst_left_ != 0) return one_in(burst_odds_);
  if (way_ != Way::priorities) {
    const bool switches = one_in(switch_odds_);
    if (switches && burst_odds_ != 0 && one_in(2)) burst_left_ = 16;
    return switches;
  }
  if (std::count(drops_.begin(), drops_.end(), points_) != 0) running.priority = --lowest_priority_;
  return true;
}

Thread* Sampler::best_of(std::span<const Candidate> candidates, Candidate::Kind kind) {
  const std::uint64_t salt = draw();
  Thread* best = nullptr;
  std::pair<std::uint64_t, std::uint64_t> best_rank;
  for (const auto [thread, its_kind] : candidates) {
    if (its_kind != kind) continue;
    if (thread->priority == 0) thread->priority = draw() + drops_.size() + 1;
    std::pair rank{way_ == Way::by_site ? mix(mix(salt, thread->site), 0) : 0, draw()};
    if (way_ == Way::priorities && kind == Candidate::Kind::ready) rank.first = thread->priority;
    if (best == nullptr || rank > best_rank) {
      best = thread;
      best_rank = rank;
    }
  }
  return best;
}

Thread& Sampler::pick(std::span<const Candidate> candidates, Thread& usual) {
  if (is_over() || candidates.empty()) return usual;
  if (self->rest != Rest::none && self->wait == nullptr && !self->finished && longer_spins_ != 0) {
    --longer_spins_;
    return *self;
  }
  Thread* picked = nullptr;
  if (wake_odds_ != 0 && one_in(wake_odds_)) picked = best_of(candidates, Candidate::Kind::fault);
  if (picked == nullptr) picked = best_of(candidates, Candidate::Kind::ready);
  return picked != nullptr ? *picked : usual;
}

unsigned Sampler::pick_value(unsigned count, bool others_are_faults) {
  if (is_over()) return 0;
  if (!others_are_faults) return static_cast<unsigned>(draw() % count);
  if (value_odds_ == 0 || !one_in(value_odds_)) return 0;
  return 1 + static_cast<unsigned>(draw() % (count - 1));
}

}  // namespace ctlpool::check
