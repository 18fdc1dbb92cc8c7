// SPDX-License-Identifier: MIT
#include "search.hpp"

#include <sstream>

namespace ctlpool::model::detail {

std::string to_string(std::span<const Choice> schedule) {
  std::string text;
  for (const Choice& choice : schedule) {
    if (!text.empty()) text += '-';
    text += std::to_string(choice.number) + '.' + std::to_string(choice.option);
  }
  return text.empty() ? "0" : text;
}

std::optional<Schedule> parse_schedule(std::string_view text) {
  Schedule schedule;
  std::istringstream in{std::string(text)};
  Choice choice{};
  char separator = 0;
  while (in >> choice.number >> separator >> choice.option) {
    schedule.push_back(choice);
    in >> separator;
  }
  if (to_string(schedule) != text) return std::nullopt;
  return schedule;
}

}  // namespace ctlpool::model::detail
