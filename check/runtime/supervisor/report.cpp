// SPDX-License-Identifier: MIT
#include "report.hpp"

#include <cstdlib>
#include <iostream>

#include "modules.hpp"
#include "story.hpp"

namespace ctlpool::check {
namespace {

using model::shell_word;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// "41,000 sampled schedules"
std::string counted(std::uint64_t count, const std::string& thing) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits + ' ' + thing + (count == 1 ? "" : "s");
}

std::string what_was_covered(const Coverage& coverage) {
  const std::string samples = counted(coverage.samples, "sampled schedule");
  if (!coverage.bound) {
    return samples + ", not exhaustive (and " + counted(coverage.executions, "execution") +
           " of a search that completed no bound)";
  }
  const std::string within =
      coverage.exhaustive ? "" : " within " + counted(*coverage.bound, "preemption");
  return "every schedule" + within + " (" + counted(coverage.executions, "execution") + "), and " +
         samples + (coverage.exhaustive ? "" : "; not exhaustive beyond that bound");
}

std::string what_was_not(const Coverage& coverage, const Rules& rules) {
  std::string text = "\nA schedule has at most " + counted(rules.timeouts, "early time-out") +
                     ", " + counted(rules.spurious, "spurious wake-up") + " and " +
                     counted(rules.stale_reads, "stale read") + ". Each counts as a preemption.";
  if (coverage.most_threads == 1) text += "\nThe program started no thread.";
  if (coverage.cut_a_loop)
    text += "\nSpins and long runs were cut short: only samples preempt every round of them.";
  if (!coverage.racy_sites.empty()) {
    text += "\nData races were allowed, and " + counted(coverage.racy_sites.size(), "instruction") +
            " raced.";
  }
  if (coverage.drew_entropy)
    text += "\nThe program draws random numbers: only those that came up were tried.";
  text += "\nAtomics and plain accesses are seen only in code compiled for the checker";
  for (const std::string& library : uninstrumented_libraries()) text += ", not in " + library;
  return text + '.';
}

std::string how_minimal(unsigned preemptions, const Coverage& coverage) {
  const std::string text = "\nThis schedule has " + counted(preemptions, "preemption");
  if (preemptions == 0 || coverage.bound >= preemptions - 1)
    return text + ", the fewest that can fail.";
  if (!coverage.bound) return text + ". It was sampled, so one with fewer may fail too.";
  return text + ". It was sampled; none within " + std::to_string(*coverage.bound) + " fails.";
}

void pass_on(const std::string& output, const std::string& errors) {
  std::cout << output << std::flush;
  const std::string& last = errors.empty() ? output : errors;
  std::cerr << errors << (last.empty() || last.ends_with('\n') ? "" : "\n");
}

}  // namespace

Report::Report(const Options& options, char** arguments, Launcher& launcher)
    : options_(options), arguments_(arguments), launcher_(launcher) {
  std::string name = variable("CTLPOOL_CHECK_NAME");
  if (name.empty()) {
    name = program_path().substr(program_path().rfind('/') + 1);
    for (char** argument = arguments + 1; *argument != nullptr; ++argument)
      name += std::string(".") + *argument;
  }
  std::replace(name.begin(), name.end(), '/', '_');
  evidence_.kind = "check";
  evidence_.name = name.substr(0, 200);
  evidence_.promises = variable("CTLPOOL_CHECK_PROMISES");
  evidence_.bounds = {{"timeouts", options.rules.timeouts},
                      {"spurious", options.rules.spurious},
                      {"stale_reads", options.rules.stale_reads},
                      {"seed", options.seed}};
}

int Report::of_campaign(const Campaign& campaign) {
  const Coverage& coverage = campaign.coverage;
  if (coverage.bound)
    evidence_.bounds.emplace(evidence_.bounds.begin(), "preemptions", *coverage.bound);
  evidence_.counts = {{"executions", coverage.executions}, {"random_executions", coverage.samples}};
  if (!campaign.trouble) return pass(campaign);
  const Trouble& trouble = *campaign.trouble;
  if (trouble.is_unrepeatable || trouble.verdict.kind == Verdict::Kind::script_misfit)
    return unrepeatable(trouble.script);
  if (trouble.verdict.kind == Verdict::Kind::bug) return bug(trouble, coverage);
  return cannot_check(trouble.verdict.message + Story(trouble.holder->channel()).stopping_place());
}

int Report::of_replay() {
  const Verdict verdict = trace(*options_.replay);
  evidence_.counts = {{"executions", 1}};
  if (verdict.kind == Verdict::Kind::bug) return tell_bug(verdict, "");
  if (verdict.kind == Verdict::Kind::script_misfit) {
    return cannot_check(
        "the schedule does not fit: the program, its flags or the options have changed since it "
        "was recorded");
  }
  if (verdict.kind != Verdict::Kind::passed)
    return cannot_check(verdict.message + Story(launcher_.channel()).stopping_place());
  pass_on(launcher_.output.take(), launcher_.errors.take());
  evidence_.note = "this one schedule";
  std::cerr << "pass " << evidence_.name << ": " << evidence_.note << '\n';
  return conclude(0);
}

int Report::pass(const Campaign& campaign) {
  const std::string covered = what_was_covered(campaign.coverage);
  if ((options_.preemptions || options_.samples) && !campaign.met_goals()) {
    return cannot_check(
        "--seconds ran out before the --preemptions or --samples asked for\nno bug was found in " +
        covered);
  }
  pass_on(campaign.first_output, campaign.first_errors);
  evidence_.note = covered + what_was_not(campaign.coverage, options_.rules);
  std::cerr << "pass " << evidence_.name << ": " << model::indented(evidence_.note) << '\n';
  return conclude(0);
}

int Report::bug(const Trouble& trouble, const Coverage& coverage) {
  const Verdict again = trace(trouble.script);
  if (again.kind != Verdict::Kind::bug || again.promise != trouble.verdict.promise) {
    std::cerr << "One execution failed, and its schedule did not fail again: "
              << trouble.verdict.message << '\n';
    return unrepeatable(trouble.script);
  }
  return tell_bug(again, how_minimal(trouble.script.preemptions(), coverage));
}

int Report::tell_bug(const Verdict& verdict, const std::string& minimality) {
  constexpr std::size_t most_steps = 60;
  pass_on(launcher_.output.take(), launcher_.errors.take());
  Story story(launcher_.channel());
  model::Counterexample failure{
      verdict.promise, verdict.message + story.explain_ending() + minimality,
      replay_options(options_.rules, launcher_.script()), story.thread_names(), story.steps()};
  if (story.has_early_timeout()) {
    failure.message +=
        "\nA time-out or a sleep ended while another thread could run. If none may, pass "
        "--timeouts 0.";
  }
  if (!story.entropy().empty())
    failure.message += "\nThe replay may differ, because of " + story.entropy() + '.';
  if (!options_.replay) {
    failure.steps = model::abridge(failure.steps);
    if (failure.steps.size() > most_steps) {
      failure.message += "\nThese are its last steps. The replay shows more.";
      failure.steps.erase(failure.steps.begin(), failure.steps.end() - most_steps);
    }
  }
  evidence_.replay_command = command_with(failure.schedule);
  model::print_failure(std::cerr, evidence_.name, failure, evidence_.replay_command);
  if (options_.replay) {
    std::cerr << "Debug:  CTLPOOL_CHECK=" << shell_word(failure.schedule) << " gdb -ex run --args "
              << shell_word(program_path());
    for (char** argument = arguments_ + 1; *argument != nullptr; ++argument)
      std::cerr << ' ' << shell_word(*argument);
    std::cerr << '\n';
  }
  evidence_.failure = failure;
  return conclude(1);
}

int Report::unrepeatable(const Script& script) {
  constexpr int most_runs = 12;
  trace(script);
  const Story first(launcher_.channel());
  std::string difference;
  for (int run = 0; run < most_runs && difference.empty(); ++run) {
    trace(script);
    difference = first.difference_from(Story(launcher_.channel()));
  }
  const std::string cause =
      first.entropy().empty()
          ? "\nLook for a process id, a file that outlives a run, or a source of random numbers."
          : "\nThe likely cause is " + first.entropy() + '.';
  return cannot_check("the program behaved differently in two runs of one schedule" + difference +
                      cause);
}

int Report::cannot_check(const std::string& why) {
  evidence_.note = "It could not be checked: " + why;
  std::cerr << "CANNOT CHECK " << evidence_.name << ": " << model::indented(why) << '\n';
  return conclude(2);
}

int Report::conclude(int status) {
  evidence_.passed = status == 0;
  evidence_.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const std::string folder = variable("CTLPOOL_EVIDENCE_DIR");
  if (!folder.empty()) model::write_evidence(folder, evidence_);
  return status;
}

Verdict Report::trace(const Script& script) {
  if (!script.event_count) {
    launcher_.load({.rules = options_.rules}, script);
    launcher_.run();
  }
  const std::uint64_t events = script.event_count.value_or(launcher_.channel().result.event_count);
  (void)launcher_.output.take();
  (void)launcher_.errors.take();
  launcher_.load({.rules = options_.rules,
                  .keeps_output = true,
                  .traces = true,
                  .first_traced_event = events - std::min<std::uint64_t>(events, max_events)},
                 script);
  return launcher_.run();
}

std::string Report::command_with(const std::string& options) const {
  const std::string start = variable("CTLPOOL_CHECK_COMMAND");
  if (!start.empty()) return start + ' ' + options + ' ' + variable("CTLPOOL_CHECK_COMMAND_END");
  std::string command = "CTLPOOL_CHECK=" + shell_word(options);
  for (char** argument = arguments_; *argument != nullptr; ++argument)
    command += ' ' + shell_word(*argument);
  return command;
}

}  // namespace ctlpool::check
