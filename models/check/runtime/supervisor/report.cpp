// SPDX-License-Identifier: MIT
#include "report.hpp"

#include <cstdlib>
#include <iostream>

#include "story.hpp"

namespace ctlpool::check {
namespace {

using model::shell_word;

/// With no bound completed, fewer are no evidence.
constexpr unsigned least_samples = 8;
constexpr const char* how_to_shrink =
    "\nShrink the test to a few threads with a few operations each, and let the checker supply the "
    "repetition; or compile with -O1, or raise --seconds.";

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Keeps the last rows, and those around each switch of threads; or if those are many, around each
/// preemption. Returns whether it has left any out.
bool shorten(std::vector<model::Step>& steps) {
  constexpr std::size_t last_rows = 40;
  constexpr std::size_t most_switches = 40;
  constexpr std::size_t radius = 2;
  std::vector<std::size_t> switches;
  for (std::size_t row = 1; row < steps.size(); ++row) {
    if (steps[row].thread != steps[row - 1].thread) switches.push_back(row);
  }
  if (switches.size() > most_switches) {
    std::erase_if(switches,
                  [&](std::size_t row) { return steps[row - 1].action != "is preempted"; });
    if (switches.size() > most_switches)
      switches.erase(switches.begin(), switches.end() - most_switches);
  }
  std::vector<model::Step> kept;
  bool is_in_gap = false;
  for (std::size_t row = 0; row < steps.size(); ++row) {
    const auto next =
        std::lower_bound(switches.begin(), switches.end(), std::max(row + 1, radius) - radius);
    const bool stays = row + last_rows >= steps.size() || steps[row].action.starts_with("FIRST") ||
                       (next != switches.end() && *next <= row + radius + 1);
    if (stays) kept.push_back(steps[row]);
    if (!stays && !is_in_gap) kept.push_back({steps[row].thread, "...", "", 0, ""});
    is_in_gap = !stays;
  }
  return std::exchange(steps, kept).size() > kept.size();
}

/// Where a trace is to have its events: around each switch, or each chosen one if those are many.
void focus_on_switches(Channel& shared, Plan& plan) {
  constexpr unsigned last_events = 2048;
  constexpr unsigned room = (max_events - last_events) / 2;
  const std::uint64_t events = shared.result.event_count;
  std::vector<Switch> switches(shared.switches.begin(),
                               shared.switches.begin() + shared.result.switch_count);
  if (switches.size() > room)
    std::erase_if(switches, [](const Switch& one) { return !one.is_chosen; });
  if (switches.size() > room) switches.erase(switches.begin(), switches.end() - room);
  for (const Switch& one : switches) shared.focus[plan.focus_count++] = one.position;
  plan.radius = std::min(24U, room / std::max(plan.focus_count, 1U));
  plan.first_traced_event = events - std::min<std::uint64_t>(events, last_events);
}

std::string how_minimal(const Script& script, const Coverage& coverage) {
  if (script.of_graph)
    return "\nThe search of every behaviour found this schedule, which may not be the shortest.";
  const unsigned preemptions = script.preemptions();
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
                      {"faults", options.rules.faults},
                      {"seed", options.seed}};
}

int Report::of_campaign(const Campaign& campaign) {
  const Coverage& coverage = campaign.coverage;
  if (coverage.bound)
    evidence_.bounds.emplace(evidence_.bounds.begin(), "preemptions", *coverage.bound);
  evidence_.counts = {{"executions", coverage.executions},
                      {"random_executions", coverage.samples},
                      {"graph_executions", coverage.graph.executions},
                      {"blocked_executions", coverage.graph.blocked},
                      {"processes", coverage.processes}};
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
  pass_on(launcher_.output.take_ends(), launcher_.errors.take_ends());
  evidence_.note = "this one schedule";
  std::cerr << "pass " << evidence_.name << ": " << evidence_.note << '\n';
  return conclude(0);
}

int Report::pass(const Campaign& campaign) {
  const std::string covered = campaign.coverage.headline();
  const Coverage& coverage = campaign.coverage;
  const bool has_goal = options_.preemptions || options_.samples;
  if (!coverage.too_long.empty()) return cannot_check(coverage.too_long + how_to_shrink);
  if (!has_goal && !options_.only_graphs && !coverage.bound && !coverage.is_complete() &&
      coverage.samples < least_samples)
    return cannot_check("the search barely ran: no bug was found in " + covered + how_to_shrink);
  if (options_.only_graphs && !campaign.met_goals())
    return cannot_check("not every behaviour was covered" + coverage.shortfall());
  if (has_goal && !campaign.met_goals()) {
    return cannot_check(
        "--seconds ran out before the --preemptions or --samples asked for\nno bug was found in " +
        covered);
  }
  pass_on(campaign.first_output, campaign.first_errors);
  evidence_.note = covered + coverage.limits(options_.rules);
  std::cerr << "pass " << evidence_.name << ": " << model::indented(evidence_.note) << '\n';
  return conclude(0);
}

int Report::bug(const Trouble& trouble, const Coverage& coverage) {
  const Verdict again = trace(trouble.script);
  if (again.kind == Verdict::Kind::cannot_check)
    return cannot_check(again.message + Story(launcher_.channel()).stopping_place());
  if (again.kind != Verdict::Kind::bug || again.promise != trouble.verdict.promise) {
    std::cerr << "One execution failed, and its schedule did not fail again: "
              << trouble.verdict.message << '\n';
    return unrepeatable(trouble.script);
  }
  return tell_bug(again, how_minimal(trouble.script, coverage));
}

int Report::tell_bug(const Verdict& verdict, const std::string& minimality) {
  pass_on(launcher_.output.take_ends(), launcher_.errors.take_ends());
  Story story(launcher_.channel(), options_.unfold);
  std::string message = verdict.message;
  if (launcher_.channel().result.time_ran_early) {
    message +=
        "\nThis needs a sleep or a time-out to end early, or a thread to be held up. If none "
        "may, pass --timeouts 0.";
  }
  model::Counterexample failure{verdict.promise, message + story.explain_ending() + minimality,
                                replay_options(options_.rules, launcher_.script()),
                                story.thread_names(), story.steps()};
  if (!story.entropy().empty())
    failure.message += "\nThe replay may differ, because of " + story.entropy() + '.';
  if (!options_.replay) {
    failure.steps = model::abridge(failure.steps);
    constexpr std::size_t most_rows = 60;
    if (failure.steps.size() > most_rows && shorten(failure.steps))
      failure.message += "\nThe replay shows more of its steps.";
  }
  evidence_.replay_command = command_with(failure.schedule);
  model::print_failure(std::cerr, evidence_.name, failure, evidence_.replay_command);
  if (options_.replay) {
    std::cerr << "Debug:  CTLPOOL_CHECK=" << shell_word(failure.schedule)
              << " gdb -ex 'handle SIGSYS SIGILL noprint' -ex run --args "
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
  model::write_evidence(evidence_);
  return status;
}

Verdict Report::trace(const Script& script) {
  launcher_.load({.rules = options_.rules}, script);
  launcher_.run();
  (void)launcher_.output.take_ends();
  (void)launcher_.errors.take_ends();
  Plan plan{.rules = options_.rules, .keeps_output = true, .traces = true};
  focus_on_switches(launcher_.channel(), plan);
  launcher_.load(plan, script);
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
