// SPDX-License-Identifier: MIT
#include "search.hpp"

#include <bit>
#include <sstream>
#include <utility>

namespace ctlpool::model::detail {

std::string to_string(const Schedule& schedule) {
  std::string text;
  for (const Deviation& deviation : schedule) {
    if (!text.empty()) text += '-';
    text += std::to_string(deviation.number) + '.' + std::to_string(deviation.option);
  }
  return text.empty() ? "0" : text;
}

std::optional<Schedule> parse_schedule(std::string_view text) {
  Schedule schedule;
  std::istringstream in{std::string(text)};
  Deviation deviation{};
  char separator = 0;
  while (in >> deviation.number >> separator >> deviation.option) {
    schedule.push_back(deviation);
    in >> separator;
  }
  if (to_string(schedule) != text) return std::nullopt;
  return schedule;
}

unsigned Replay::decide(const Decision& decision, const Segment& /*before*/) {
  if (fitted() || schedule_[followed_].number != decision.number) return decision.usual;
  const unsigned option = schedule_[followed_].option;
  if (option >= 32 || (decision.options >> option & 1) == 0) return decision.usual;
  ++followed_;
  return option;
}

RandomSearch::RandomSearch(std::uint64_t seed, std::uint64_t executions)
    : seed_(seed << 40), left_(executions) {
  sampler_.begin(seed_, 0);
}

unsigned RandomSearch::decide(const Decision& decision, const Segment& /*before*/) {
  std::array<Candidate, 32> all{};
  unsigned count = 0;
  for (unsigned options = decision.options; options != 0; options &= options - 1) {
    const unsigned option = first_of(options);
    const bool is_fault = (decision.faults >> option & 1) != 0;
    all[count++] = {option, is_fault ? Candidate::Kind::fault : Candidate::Kind::ready, option};
  }
  if (decision.kind == Decision::Kind::value)
    return all[sampler_.pick_value(count, decision.faults != 0)].thread;
  if (decision.kind == Decision::Kind::preemption) {
    ++points_;
    if (!sampler_.considers_preempting({decision.usual, Candidate::Kind::ready}, 0, true))
      return decision.usual;
  }
  return sampler_.pick(std::span(all).first(count), decision.usual);
}

bool RandomSearch::advance(const Segment& /*last*/) {
  sampler_.begin(++seed_, std::exchange(points_, 0));
  return --left_ != 0;
}

}  // namespace ctlpool::model::detail
