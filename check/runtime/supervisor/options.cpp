// SPDX-License-Identifier: MIT
#include "options.hpp"

#include <sys/auxv.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>

namespace ctlpool::check {
namespace {

struct Rule {
  const char* flag;
  unsigned Rules::*value;
  unsigned least;
};
constexpr std::array<Rule, 4> rule_flags{{{"--timeouts", &Rules::timeouts, 0},
                                          {"--spurious", &Rules::spurious, 0},
                                          {"--stale-reads", &Rules::stale_reads, 0},
                                          {"--cpus", &Rules::cpus, 1}}};
constexpr unsigned largest_rule = 1000;

/// Racy instructions are written relative to it, since the program may be loaded anywhere.
Address program_base() { return getauxval(AT_PHDR); }

unsigned whole_number(const std::string& flag, const std::string& text, unsigned least,
                      unsigned most) {
  unsigned number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec == std::errc() && result.ptr == end && number >= least && number <= most)
    return number;
  throw std::invalid_argument(flag + " takes a whole number from " + std::to_string(least) +
                              " to " + std::to_string(most) + ", not '" + text + "'");
}

double seconds_in(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end == '\0' && seconds > 0 && seconds <= 1e7) return seconds;
  throw std::invalid_argument("--seconds takes a positive number, not '" + text + "'");
}

/// "12.2-40.1", followed under --allow-races by "+OFFSET" for each racy instruction.
Script parse_script(const std::string& text) {
  const std::invalid_argument bad("'" + text + "' is not a schedule, such as 12.2-40.1");
  std::istringstream in(text);
  std::string part;
  std::getline(in, part, '+');
  const auto schedule = model::detail::parse_schedule(part);
  if (!schedule || schedule->size() > max_choices) throw std::invalid_argument(bad);
  Script script;
  for (const auto& [number, option] : *schedule)
    script.choices.push_back({number, option, 0, false});
  while (std::getline(in, part, '+')) {
    Address offset = 0;
    const auto result = std::from_chars(part.data(), part.data() + part.size(), offset, 16);
    if (result.ec != std::errc() || *result.ptr != '\0' ||
        script.racy_sites.size() == max_racy_sites) {
      throw std::invalid_argument(bad);
    }
    script.racy_sites.push_back(program_base() + offset);
  }
  return script;
}

void set_option(Options& options, const std::string& flag, const std::string& value) {
  const auto* const rule = std::find_if(rule_flags.begin(), rule_flags.end(),
                                        [&](const Rule& one) { return flag == one.flag; });
  if (rule != rule_flags.end()) {
    options.rules.*rule->value = whole_number(flag, value, rule->least, largest_rule);
  } else if (flag == "--seconds") {
    options.seconds = seconds_in(value);
  } else if (flag == "--preemptions") {
    options.preemptions = whole_number(flag, value, 0, model::detail::max_preemptions);
  } else if (flag == "--samples") {
    options.samples = whole_number(flag, value, 0, ~0U);
  } else if (flag == "--seed") {
    options.seed = whole_number(flag, value, 0, ~0U);
  } else if (flag == "--jobs") {
    options.jobs = whole_number(flag, value, 1, 256);
  } else if (flag == "--replay") {
    options.replay = parse_script(value);
  } else {
    throw std::invalid_argument("there is no option '" + flag + "'");
  }
}

}  // namespace

unsigned Script::preemptions() const {
  return static_cast<unsigned>(std::count_if(choices.begin(), choices.end(),
                                             [](const Choice& one) { return one.preempts; }));
}

Options parse_options(const std::string& text) {
  Options options;
  std::istringstream in(text);
  for (std::string flag; in >> flag;) {
    if (flag == "--allow-races") {
      options.rules.allow_races = true;
    } else if (const std::size_t equals = flag.find('='); equals != std::string::npos) {
      set_option(options, flag.substr(0, equals), flag.substr(equals + 1));
    } else {
      std::string value;
      in >> value;
      set_option(options, flag, value);
    }
  }
  return options;
}

std::string replay_options(const Rules& rules, const Script& script) {
  std::ostringstream out;
  if (rules.allow_races) out << "--allow-races ";
  for (const Rule& rule : rule_flags) {
    if (rules.*rule.value != Rules().*rule.value)
      out << rule.flag << ' ' << rules.*rule.value << ' ';
  }
  model::detail::Schedule schedule;
  for (const Choice& choice : script.choices) schedule.push_back({choice.number, choice.option});
  out << "--replay " << model::detail::to_string(schedule) << std::hex;
  for (const Address site : script.racy_sites) out << '+' << site - program_base();
  return out.str();
}

}  // namespace ctlpool::check
