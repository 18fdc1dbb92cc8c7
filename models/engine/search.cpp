// SPDX-License-Identifier: MIT
#include "search.hpp"

#include <bit>
#include <sstream>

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

unsigned RandomSearch::decide(const Decision& decision, const Segment& /*before*/) {
  // Some races need a switch at nearly every step, and others one long undisturbed run.
  const std::uint64_t preemption_odds = std::uint64_t{2} << (left_ % 5);
  if (decision.kind == Decision::Kind::preemption && random_() % preemption_odds != 0) {
    return decision.usual;
  }
  unsigned options = decision.options;
  const auto count = static_cast<unsigned>(std::popcount(options));
  for (auto skipped = random_() % count; skipped != 0; --skipped) options &= options - 1;
  return first_of(options);
}

bool RandomSearch::advance(const Segment& /*last*/) { return --left_ != 0; }

}  // namespace ctlpool::model::detail
