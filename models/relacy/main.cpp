// SPDX-License-Identifier: MIT
// The runner. It exits with 0 if every chosen model passed, 1 if one failed, and 2 on a bad command
// or a model that it cannot see into.
#include <fnmatch.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include "../engine/evidence.hpp"
#include "check.hpp"

namespace ctlpool::model {
namespace {

constexpr const char* usage = R"( [OPTION]... [NAME]...
Checks the named models, or all. A name may contain * and ?.
  --list               print their names and check nothing
  --deep               use the deep bounds (also CTLPOOL_DEEP=1)
  --preemptions N      use this bound instead of each model's own
  --seed N             seed the random pass (default 1)
  --time-limit N       fail a model after N CPU seconds (default 120, deep 3600)
  --replay SCHEDULE    run one execution of one model, and show every step of its failure
With CTLPOOL_EVIDENCE_DIR set, each result is also written there as JSON.
)";

constexpr const char* blind_spot =
    "Only ModelSync's types are seen: not std::atomic, shared_ptr or plain data. "
    "ctlpool-check sees those.";

struct Command {
  std::string program;
  std::vector<std::string> patterns;
  bool help = false;
  bool list = false;
  bool deep = false;
  unsigned seed = 1;
  std::optional<unsigned> preemptions;
  std::optional<unsigned> time_limit;
  std::optional<std::string> schedule;
};

unsigned parse_number(const std::string& flag, std::string_view text, unsigned least) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least) return number;
  throw std::invalid_argument(flag + " takes a whole number from " + std::to_string(least) +
                              ", not '" + std::string(text) + "'");
}

Command parse_command(int argc, char** argv) {
  constexpr std::array<option, 8> flags{{{"help", no_argument, nullptr, 'h'},
                                         {"list", no_argument, nullptr, 'l'},
                                         {"deep", no_argument, nullptr, 'd'},
                                         {"preemptions", required_argument, nullptr, 'p'},
                                         {"seed", required_argument, nullptr, 's'},
                                         {"time-limit", required_argument, nullptr, 't'},
                                         {"replay", required_argument, nullptr, 'r'}}};
  Command command;
  command.program = argv[0];
  const char* const deep = std::getenv("CTLPOOL_DEEP");
  command.deep = deep != nullptr && std::string_view(deep) == "1";
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags.data(), nullptr)) != -1;) {
    if (flag == 'h') command.help = true;
    if (flag == 'l') command.list = true;
    if (flag == 'd') command.deep = true;
    if (flag == 'p') command.preemptions = parse_number("--preemptions", optarg, 0);
    if (flag == 's') command.seed = parse_number("--seed", optarg, 0);
    if (flag == 't') command.time_limit = parse_number("--time-limit", optarg, 1);
    if (flag == 'r') command.schedule = optarg;
    if (flag == '?') throw std::invalid_argument("see --help");
  }
  command.patterns.assign(argv + optind, argv + argc);
  if (command.patterns.empty()) command.patterns = {"*"};
  return command;
}

std::vector<const Model*> select_models(const std::vector<std::string>& patterns) {
  std::vector<const Model*> chosen;
  for (const std::string& pattern : patterns) {
    bool matched = false;
    for (const Model* model : all_models()) {
      if (fnmatch(pattern.c_str(), model->description().name, 0) != 0) continue;
      matched = true;
      if (std::count(chosen.begin(), chosen.end(), model) == 0) chosen.push_back(model);
    }
    if (!matched) throw std::invalid_argument("no model is named '" + pattern + "'; see --list");
  }
  return chosen;
}

/// Prints the failure, and returns the command that replays it.
std::string report_failure(const Command& command, const char* name,
                           const Counterexample& failure) {
  std::string replay_command;
  if (!failure.schedule.empty()) {
    replay_command =
        shell_word(command.program) + " --replay " + failure.schedule + ' ' + shell_word(name);
  }
  print_failure(std::cout, name, failure, replay_command);
  return replay_command;
}

Counts bounds_of(const Bounds& bounds, const Effort& effort) {
  Counts counts{{"timeouts", bounds.timeouts},
                {"spurious", bounds.spurious},
                {"start_failures", bounds.start_failures},
                {"block_failures", bounds.block_failures},
                {"stale_reads", bounds.stale_reads},
                {"spin_rounds", bounds.spin_rounds},
                {"seed", effort.seed}};
  std::erase_if(counts, [](const auto& count) { return count.second == 0; });
  counts.emplace(counts.begin(), "preemptions", effort.preemptions);
  return counts;
}

/// Writes model.NAME.json, and refinement.NAME.json if the executions were observed.
void write_results(const Description& model, const Effort& effort, const Result& result,
                   const std::string& replay_command) {
  Evidence evidence{.kind = "model",
                    .name = model.name,
                    .passed = !result.failure,
                    .bounds = bounds_of(model.bounds, effort),
                    .counts = {{"executions", result.executions},
                               {"states", result.states},
                               {"random_executions", result.random_executions}},
                    .seconds = result.seconds,
                    .promises = model.promises,
                    .note = result.failure ? "" : blind_spot,
                    .failure = result.failure,
                    .replay_command = replay_command};
  write_evidence(evidence);
  if (!result.observed || result.observed->empty()) return;
  evidence.kind = "refinement";
  evidence.counts = *result.observed;
  evidence.promises = result.observed_promises;
  evidence.seconds = 0;  // it shares the model's executions, whose time is counted there
  write_evidence(evidence);
}

bool check_and_report(const Command& command, const Model& model) {
  const Description& description = model.description();
  const Bounds& bounds = description.bounds;
  const unsigned preemptions = command.deep ? bounds.deep_preemptions : bounds.preemptions;
  const Effort effort{.preemptions = command.preemptions.value_or(preemptions),
                      .random_executions = command.deep ? 50'000U : 5'000U,
                      .seed = command.seed,
                      .time_limit = command.time_limit.value_or(command.deep ? 3600 : 120)};
  const Result result = check(model, effort);

  std::string replay_command;
  if (result.failure) {
    replay_command = report_failure(command, description.name, *result.failure);
  } else {
    std::cout << "pass " << description.name << ": " << result.executions << " executions within "
              << effort.preemptions << " preemptions, " << result.random_executions
              << " random (seed " << effort.seed << "), " << std::fixed << std::setprecision(2)
              << result.seconds << " s\n  " << blind_spot << std::endl;
  }
  write_results(description, effort, result, replay_command);
  if (result.failure && result.failure->promise == "CannotCheck") {
    throw std::runtime_error(std::string("cannot check ") + description.name + ": " +
                             result.failure->message);
  }
  return !result.failure;
}

bool replay_and_report(const Command& command, const std::vector<const Model*>& models) {
  if (models.size() != 1) throw std::invalid_argument("--replay needs the name of one model");
  const char* const name = models[0]->description().name;
  const Result result = replay(*models[0], *command.schedule);
  if (result.failure) {
    report_failure(command, name, *result.failure);
  } else {
    std::cout << "pass " << name << ": this one execution\n  " << blind_spot << '\n';
  }
  return !result.failure;
}

bool run_command(const Command& command) {
  if (command.help) {
    std::cout << "Usage: " << command.program << usage;
    return true;
  }
  const std::vector<const Model*> models = select_models(command.patterns);
  if (command.schedule) return replay_and_report(command, models);
  bool passed = true;
  for (const Model* model : models) {
    if (command.list) {
      std::cout << model->description().name << '\n';
    } else {
      passed = check_and_report(command, *model) && passed;
    }
  }
  return passed;
}

}  // namespace
}  // namespace ctlpool::model

int main(int argc, char** argv) try {
  return ctlpool::model::run_command(ctlpool::model::parse_command(argc, argv)) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << argv[0] << ": " << error.what() << '\n';
  return 2;
}
