// SPDX-License-Identifier: MIT
#include "campaign.hpp"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <iostream>
#include <span>
#include <utility>

#include "places.hpp"
#include "shrink.hpp"
#include "story.hpp"

namespace ctlpool::check {
namespace {

/// A search that has ended still samples, since samples also take the loops that it cuts short.
constexpr unsigned default_samples = 500;
/// An execution with more places to preempt is only sampled.
constexpr unsigned most_points_to_search = 20'000;
/// How long the search may go on to prove that a sampled failure has the fewest preemptions.
constexpr std::chrono::seconds time_to_prove_fewest(3);
/// With goals, the graph search has so many executions, so that a pass means the same anywhere.
constexpr unsigned graph_runs_with_goals = 600;
/// The graph search uses no address twice, so the bounded one goes on this far after it.
constexpr unsigned bound_for_reuse = 3;
constexpr unsigned executions_for_reuse = 5000;
constexpr std::uint64_t most_states = 1U << 23;

/// Of a schedule that fails. One with fewer is preferred.
unsigned length_of(const Script& script) {
  return script.of_graph ? ~0U - 1 : script.preemptions();
}

}  // namespace

Campaign::Campaign(const Options& options, std::deque<Launcher>& launchers,
                   Shared<SystematicSearch>& search)
    : options_(options), launchers_(launchers), graphs_(options.rules, launchers), search_(search) {
  if (isatty(STDERR_FILENO) != 0) next_progress_ = Clock::now() + std::chrono::seconds(1);
  plan_.rules = options.rules;
  plan_.lists_leaks = !options.allow_leaks;
}

Verdict Campaign::begin(bool is_live) {
  deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                 std::chrono::duration<double>(options_.seconds));
  Launcher& first = launchers_.front();
  first.move_here();
  load(first, Plan::Mode::replay);
  first.channel().plan.keeps_output = true;
  first.channel().plan.is_live = is_live;
  Verdict verdict = first.run();
  first_output = first.output.take_ends();
  first_errors = first.errors.take_ends();
  return verdict;
}

void Campaign::run(const Verdict& of_first) {
  Launcher& first = launchers_.front();
  digest(first, of_first, bounded);
  if (trouble || (!coverage.too_long.empty() && coverage.most_threads == 1)) return;
  is_too_large_ =
      first.channel().result.notes.points > most_points_to_search || !coverage.too_long.empty();
  if (!is_too_large_) check_repeatable(first);
  if (is_too_large_) graphs_.coverage.obstacle = "so long an execution";

  do {
    work_side_by_side();
  } while (!interrupt_ && !is_over(false));  // a last sample may have shown new places to preempt
  coverage.graph = graphs_.best();
  for (const Launcher& launcher : launchers_) coverage.processes += launcher.processes;
  if (next_progress_) std::cerr << "\r\x1b[K";
}

void Campaign::work_side_by_side() {
  search_has_stopped_ = false;
  std::vector<std::future<void>> others;
  for (std::size_t index = 1; index < launchers_.size(); ++index)
    others.push_back(std::async(std::launch::async, [this, index] { work(index); }));
  work(0);
  for (std::future<void>& other : others) other.get();
}

bool Campaign::wants_graphs() const {
  const bool has_goal = options_.preemptions || options_.samples;
  return graphs_.is_running() && !trouble &&
         (options_.only_graphs || !coverage.is_complete() || coverage.cut_a_loop) &&
         (!has_goal || graphs_.coverage.runs < graph_runs_with_goals);
}

bool Campaign::met_goals() const {
  const GraphCoverage& graph = graphs_.best();
  if (options_.only_graphs) return graph.is_complete;
  const bool has_goal = options_.preemptions || options_.samples;
  const bool has_bound = has_goal
                             ? !options_.preemptions || coverage.bound >= options_.preemptions
                             : graph.is_complete && (coverage.bound >= bound_for_reuse ||
                                                     coverage.executions >= executions_for_reuse);
  const bool has_all = coverage.is_bound_enough ||
                       (graph.is_complete && !graph.could_reuse && graph.most_rounds == 0);
  // One thread has one schedule.
  const unsigned samples =
      coverage.most_threads == 1 ? 0 : options_.samples.value_or(default_samples);
  return (has_all || has_bound) && !wants_graphs() && coverage.samples >= samples && !plan_changed_;
}

bool Campaign::is_over(bool is_searching) const {
  // However long one execution is, each launcher takes a sample.
  const bool owes_samples = !trouble && is_too_large_ && samples_begun_ < launchers_.size();
  if (Clock::now() >= deadline_ || !coverage.too_long.empty()) return !owes_samples;
  if (!trouble) return options_.only_graphs ? !graphs_.is_running() : met_goals();
  return !is_searching || trouble->verdict.kind != Verdict::Kind::bug ||
         next_bound_ >= length_of(trouble->script);
}

/// Most of the time if it may end within the budget, and otherwise little. Its estimate is more
/// often too low than too high.
double Campaign::share_of_graphs() const {
  const GraphCoverage& graph = graphs_.coverage;
  const auto done = static_cast<double>(graph.executions + graph.blocked);
  if (!graph.estimate || done < 1000 || options_.preemptions || options_.samples) return 1;
  const double left = std::chrono::duration<double>(deadline_ - Clock::now()).count();
  const double within_reach = 3 * done * left / (options_.seconds - left);
  return std::max(*graph.estimate - done, 4 * done) <= within_reach ? 6 : 0.25;
}

std::optional<Campaign::Job> Campaign::next_job(std::size_t index, Effort& effort) {
  const std::lock_guard lock(mutex_);
  if (index == 0 && std::exchange(plan_changed_, false)) {
    search_.reset();
    next_bound_ = 0;
  }
  if (index == 0 && next_progress_ && Clock::now() >= *next_progress_) show_progress();
  std::array<bool, 3> is_due{};
  is_due[bounded] = index == 0 && (trouble || !options_.only_graphs) && !is_too_large_ &&
                    !coverage.is_bound_enough &&
                    next_bound_ <= options_.preemptions.value_or(model::detail::max_preemptions);
  if (is_over(is_due[bounded]) || search_has_stopped_) return std::nullopt;
  is_due[graphs] = wants_graphs() && graphs_.find_work(graphs_.share(index));
  const bool wants_samples = !trouble && !options_.only_graphs &&
                             (!options_.samples || coverage.samples < *options_.samples);
  is_due[sampling] = (wants_samples && (index != 0 || launchers_.size() == 1)) ||
                     (!is_due[bounded] && !is_due[graphs]);
  std::optional<Job> next;
  for (const Job job : {bounded, sampling, graphs}) {
    if (is_due[job] && (!next || effort[job] < effort[*next])) next = job;
  }
  // One that has had nothing to do is owed little for that time.
  constexpr double most_owed = 1e6;
  for (double& other : effort) other = std::max(other, effort[*next] - most_owed);
  return next;
}

void Campaign::work(std::size_t index) {
  constexpr double steps_to_start = 200;
  constexpr double steps_in_an_event = 4;
  Launcher& launcher = launchers_[index];
  launcher.move_here();
  Effort effort{};
  for (std::optional<Job> job; !interrupt_ && (job = next_job(index, effort));) {
    if (job == bounded) search_once(launcher);
    if (job == sampling) sample_once(launcher);
    if (job == graphs) extend_graph(launcher, graphs_.share(index));
    const auto steps = static_cast<double>(launcher.channel().result.steps);
    const std::lock_guard lock(mutex_);
    effort[*job] += job != graphs
                        ? steps_to_start + steps
                        : (steps_to_start + steps_in_an_event * steps) / share_of_graphs();
  }
  // An execution in progress is left to end, unless the verdict is settled: it may be a hang.
  const std::lock_guard lock(mutex_);
  if (index == 0) search_has_stopped_ = true;
  if (index == 0 && trouble) interrupt_ = true;
}

void Campaign::show_progress() {
  next_progress_ = Clock::now() + std::chrono::milliseconds(250);
  Coverage so_far = coverage;
  so_far.graph = graphs_.coverage;
  std::cerr << '\r' + so_far.progress() + "\x1b[K";
}

void Campaign::load(Launcher& launcher, Plan::Mode mode, std::uint64_t seed) {
  const std::lock_guard lock(mutex_);
  Plan plan = plan_;
  Script script{{}, coverage.racy_sites};
  plan.mode = mode;
  plan.seed = seed;
  plan.stays = mode != Plan::Mode::replay;
  if (mode == Plan::Mode::systematic) plan.search = search_.get();
  if (mode == Plan::Mode::sample && !is_too_large_) plan.weights = profile_.weights_for(seed);
  plan.makes_profile = mode == Plan::Mode::sample && seed % 16 == 0;
  if (mode == Plan::Mode::graph) {
    plan.graph = &launcher.channel().graph;
    script.of_graph = graphs_.loops();
  }
  launcher.load(plan, script);
}

Verdict Campaign::execute(Launcher& launcher) {
  Verdict verdict = launcher.run(&interrupt_);
  if (verdict.kind != Verdict::Kind::bug || !launcher.has_stayed()) return verdict;
  launcher.load({.rules = options_.rules}, launcher.script());
  Verdict again = launcher.run(&interrupt_);
  if (again.kind == Verdict::Kind::interrupted || again.promise == verdict.promise) return again;
  launcher.stop_staying();
  return {Verdict::Kind::cut_off};
}

void Campaign::search_once(Launcher& launcher) {
  if (!search_) {
    search_.emplace(
        [&](auto* memory) { return SystematicSearch(next_bound_, true, memory, most_states); });
  }
  load(launcher, Plan::Mode::systematic);
  const Verdict verdict = execute(launcher);
  if (verdict.kind == Verdict::Kind::cut_off) return search_.reset();
  const bool passed = digest(launcher, verdict, bounded);
  const Result& result = launcher.channel().result;
  const bool has_diverged = search_->diverged() || search_->is_retracing();
  const bool has_more = passed && !has_diverged && search_->advance(launcher.channel().segment);
  const std::lock_guard lock(mutex_);
  if (!passed) {
    interrupt_ = true;
  } else if (plan_changed_) {
    return;
  } else if (has_diverged && launcher.has_stayed()) {
    launcher.stop_staying();
    search_.reset();
  } else if (has_diverged) {
    trouble = {{Verdict::Kind::cannot_check}, launcher.script(), true};
  } else if (result.notes.points > most_points_to_search || result.notes.dropped_options) {
    is_too_large_ = true;
  } else if (!has_more) {
    coverage.bound = next_bound_++;
    coverage.is_bound_enough = !search_->reached_bound();
    search_.reset();
  }
}

void Campaign::sample_once(Launcher& launcher) {
  std::unique_lock lock(mutex_);
  const std::uint64_t number = samples_begun_++;
  lock.unlock();
  Verdict verdict{Verdict::Kind::cut_off};
  while (verdict.kind == Verdict::Kind::cut_off) {
    load(launcher, Plan::Mode::sample, (std::uint64_t{options_.seed} << 40) + number);
    verdict = execute(launcher);
  }
  const bool passed = digest(launcher, verdict, sampling);
  const bool is_long = launcher.channel().result.notes.points > most_points_to_search;
  // A process that stays has to start again after such a check.
  const bool is_due = launcher.has_stayed()
                          ? std::has_single_bit(number) && (number >= 32 || !is_long)
                          : number % 32 == 31 || (number < 16 && !is_long);
  if (passed && is_due) check_repeatable(launcher);
}

/// The same graph again, with all of it given, has fewer switches between threads.
Trouble Campaign::straightened(Launcher& launcher, const Verdict& verdict) {
  const Trouble found{verdict, launcher.script()};
  graph::Run& run = launcher.channel().graph;
  run.begin(graph::nothing);
  Script empty = found.script;
  empty.choices.clear();
  launcher.load({.mode = Plan::Mode::graph, .rules = options_.rules, .graph = &run}, empty);
  const Verdict again = launcher.run(&interrupt_);
  return again.promise == verdict.promise ? Trouble{again, launcher.script()} : found;
}

void Campaign::extend_graph(Launcher& launcher, GraphPass::Share& share) {
  load(launcher, Plan::Mode::graph);
  const Verdict verdict = execute(launcher);
  if (verdict.kind == Verdict::Kind::cut_off) return share.search.repeat();
  if (verdict.kind == Verdict::Kind::bug)
    return note_trouble(launcher, straightened(launcher, verdict), graphs);
  const bool is_blocked = verdict.kind == Verdict::Kind::blocked;
  if (!is_blocked && !digest(launcher, verdict, graphs)) return;
  std::unique_lock lock(mutex_);
  if (is_blocked) note_places_to_preempt(launcher.channel());
  if (!graphs_.note_execution(share, launcher.channel().result)) return;
  lock.unlock();
  const bool has_work = share.search.advance();
  lock.lock();
  graphs_.note_advance(share, has_work);
}

void Campaign::check_repeatable(Launcher& launcher) {
  const std::uint64_t fingerprint = launcher.channel().result.fingerprint;
  const bool had_stayed = launcher.has_stayed();
  const Script script = launcher.script();
  launcher.load({.rules = options_.rules}, script);
  const Verdict verdict = launcher.run(&interrupt_);
  if (verdict.kind == Verdict::Kind::interrupted ||
      (verdict.kind == Verdict::Kind::passed &&
       launcher.channel().result.fingerprint == fingerprint)) {
    return;
  }
  if (had_stayed) {
    launcher.stop_staying();
    if (verdict.kind == Verdict::Kind::passed) check_repeatable(launcher);
    return;
  }
  const std::lock_guard lock(mutex_);
  if (!trouble) trouble = {{Verdict::Kind::cannot_check}, script, true};
}

void Campaign::note_trouble(Launcher& launcher, Trouble found, Job job) {
  const bool is_bug = found.verdict.kind == Verdict::Kind::bug;
  if (is_bug && job == sampling) shrink(launcher, options_.rules, found, interrupt_);
  const std::lock_guard lock(mutex_);
  const bool is_better =
      trouble && is_bug &&
      (trouble->verdict.kind != Verdict::Kind::bug ||
       length_of(found.script) + (job != bounded ? 1 : 0) <= length_of(trouble->script));
  if (trouble && !is_better) return;
  trouble = found;
  if (!options_.preemptions) deadline_ = Clock::now() + time_to_prove_fewest;
}

bool Campaign::digest(Launcher& launcher, const Verdict& verdict, Job job) {
  using enum Verdict::Kind;
  if (verdict.kind == interrupted) return false;
  const Channel& shared = launcher.channel();
  const Result& result = shared.result;
  std::unique_lock lock(mutex_);
  if (job != graphs) ++(job == sampling ? coverage.samples : coverage.executions);
  if (job == graphs && (verdict.kind == too_long || verdict.kind == cannot_check)) {
    // It is not fair, so a thread may run for ever that another would have stopped.
    graphs_.coverage.obstacle = "an execution that could not be checked";
    return false;
  }
  if (verdict.kind != passed && verdict.kind != too_long) {
    lock.unlock();
    note_trouble(launcher, {verdict, launcher.script(), false, &launcher}, job);
    return false;
  }
  if (result.made_files_first) graphs_.coverage.obstacle = "files";
  coverage.most_threads = std::max(coverage.most_threads, result.threads);
  coverage.cut_a_loop = coverage.cut_a_loop || result.cut_a_loop;
  coverage.has_weak_orders =
      coverage.has_weak_orders || (result.has_weak_orders && options_.rules.stale_reads != 0);
  coverage.drew_entropy = coverage.drew_entropy || result.entropy.stack != 0;
  if (job == sampling || plan_.expected_points == 0) {
    plan_.expected_points = static_cast<unsigned>(std::max<std::uint64_t>(
        result.notes.points, (std::uint64_t{plan_.expected_points} * 7 + result.notes.points) / 8));
  }
  if (shared.plan.makes_profile) profile_ = shared.profile;
  if (verdict.kind == too_long) {
    if (coverage.too_long.empty())
      coverage.too_long = verdict.message + Story(shared).stopping_place();
    return false;
  }
  note_gaps(shared);
  note_places_to_preempt(shared);
  const std::optional<Script> leaking = compare_leaks(launcher);
  lock.unlock();
  if (leaking) note_trouble(launcher, {{bug, "NoLeak"}, *leaking}, sampling);
  return !leaking;
}

void Campaign::note_gaps(const Channel& shared) {
  for (const Gap& gap : std::span(shared.result.gaps).first(shared.result.gap_count)) {
    const auto [known, is_new] = coverage.gaps.try_emplace({gap.what, gap.number});
    if (is_new) known->second = Places(shared, {gap.stack}).at(gap.stack).text();
  }
}

std::optional<Script> Campaign::compare_leaks(const Launcher& launcher) {
  const Result& result = launcher.channel().result;
  if (result.threads == 1 || result.leak_count == result.leaks.size() || trouble)
    return std::nullopt;
  const auto sites = std::span(result.leaks).first(result.leak_count);
  const auto leaking_at = [&](Address site) {
    Script script = launcher.script();
    script.forbidden_leak = site;
    return script;
  };
  if (!usual_leaks_) {
    usual_leaks_.emplace();
    for (const Address site : sites) usual_leaks_->emplace(site, leaking_at(site));
  }
  for (const auto& [site, script] : *usual_leaks_) {
    if (std::count(sites.begin(), sites.end(), site) == 0) return script;
  }
  for (const Address site : sites) {
    if (!usual_leaks_->contains(site)) return leaking_at(site);
  }
  return std::nullopt;
}

void Campaign::note_places_to_preempt(const Channel& shared) {
  const Result& result = shared.result;
  const bool crowded = result.threads > model::detail::max_threads;
  bool changed = (crowded && !std::exchange(plan_.crowded, true));
  changed = (result.unlocks_matter && !std::exchange(plan_.unlocks_matter, true)) || changed;
  std::vector<Address>& known = coverage.racy_sites;
  for (unsigned index = shared.plan.racy_site_count; index < result.racy_site_count; ++index) {
    if (std::count(known.begin(), known.end(), shared.racy_sites[index]) != 0) continue;
    if (known.size() == max_racy_sites)
      throw std::runtime_error("a limit was passed: too many instructions race");
    known.push_back(shared.racy_sites[index]);
    changed = true;
    graphs_.start_afresh();
  }
  if (changed) {
    plan_changed_ = true;
    coverage.bound.reset();
    coverage.is_bound_enough = false;
  }
}

}  // namespace ctlpool::check
