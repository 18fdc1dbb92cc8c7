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
constexpr std::array<Rule, 5> rule_flags{{{"--timeouts", &Rules::timeouts, 0},
                                          {"--spurious", &Rules::spurious, 0},
                                          {"--stale-reads", &Rules::stale_reads, 0},
                                          {"--faults", &Rules::faults, 0},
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

/// It ends each schedule, so that one which has been cut short does not pass for another.
std::string checksum_of(const std::string& text) {
  std::uint64_t hash = 0;
  for (const char letter : text) hash = mix(hash, static_cast<unsigned char>(letter));
  std::ostringstream out;
  out << '_' << std::hex << (hash >> 48 | 0x1000);
  return out.str();
}

/// "12.2-40.1" and its checksum. Between them, each after a plus sign, may be the offset of a racy
/// instruction, "L" and that of a leak, "S" and a sample, or "G" and the loops of a graph.
Script parse_script(const std::string& text) {
  const std::string body = text.substr(0, text.rfind('_'));
  const std::invalid_argument bad("'" + text + "' is not a schedule, or has been cut short");
  if (body + checksum_of(body) != text) throw std::invalid_argument(bad);
  std::istringstream in(body);
  std::string part;
  std::getline(in, part, '+');
  const auto schedule = model::detail::parse_schedule(part);
  if (!schedule || schedule->size() > max_choices) throw std::invalid_argument(bad);
  Script script{*schedule, {}};
  while (std::getline(in, part, '+')) {
    std::istringstream fields(part);
    char mark = 0;
    Address offset = 0;
    fields >> std::hex;
    if (part.starts_with('S')) {
      Script::Sample& sample = script.sample.emplace(Script::Sample{});
      fields >> mark >> sample.seed >> mark >> sample.expected_points >> mark >>
          sample.unlocks_matter;
    } else if (part.starts_with('G')) {
      LoopSites& loops = script.of_graph.emplace();
      fields >> mark >> loops.all >> mark >> loops.endless >> mark >> loops.rounds;
    } else if (part.starts_with('L') && fields >> mark >> offset) {
      script.forbidden_leak = program_base() + offset;
    } else if (fields >> offset) {
      script.racy_sites.push_back(program_base() + offset);
    }
    if (!fields || script.racy_sites.size() > max_racy_sites) throw std::invalid_argument(bad);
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
  } else if (flag == "--memory") {
    options.memory = whole_number(flag, value, 1, ~0U);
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
    } else if (flag == "--allow-leaks") {
      options.allow_leaks = true;
    } else if (flag == "--exhaustive") {
      options.only_graphs = true;
    } else if (flag == "--unfold") {
      options.unfold = true;
    } else if (const std::size_t equals = flag.find('='); equals != std::string::npos) {
      set_option(options, flag.substr(0, equals), flag.substr(equals + 1));
    } else {
      std::string value;
      in >> value;
      set_option(options, flag, value);
    }
  }
  if (options.only_graphs && (options.preemptions || options.samples))
    throw std::invalid_argument(
        "--exhaustive is a goal of its own: drop --preemptions and --samples");
  return options;
}

std::string replay_options(const Rules& rules, const Script& script) {
  std::ostringstream out;
  if (rules.allow_races) out << "--allow-races ";
  for (const Rule& rule : rule_flags) {
    if (rules.*rule.value != Rules().*rule.value)
      out << rule.flag << ' ' << rules.*rule.value << ' ';
  }
  std::ostringstream body;
  body << model::detail::to_string(script.sample ? std::vector<Choice>() : script.choices)
       << std::hex;
  for (const Address site : script.racy_sites) body << '+' << site - program_base();
  if (script.forbidden_leak != 0) body << "+L" << script.forbidden_leak - program_base();
  if (const auto& sample = script.sample)
    body << "+S" << sample->seed << '-' << sample->expected_points << '-' << sample->unlocks_matter;
  if (const auto& loops = script.of_graph)
    body << "+G" << loops->all << '-' << loops->endless << '-' << loops->rounds;
  return out.str() + "--replay " + body.str() + checksum_of(body.str());
}

}  // namespace ctlpool::check
