// SPDX-License-Identifier: MIT
#include "campaign.hpp"

#include <algorithm>
#include <future>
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

}  // namespace

Campaign::Campaign(const Options& options, std::deque<Launcher>& launchers,
                   Shared<SystematicSearch>& search)
    : options_(options), launchers_(launchers), search_(search) {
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
  digest(first, of_first, false);
  if (trouble || (!coverage.too_long.empty() && coverage.most_threads == 1)) return;
  is_too_large_ =
      first.channel().result.points > most_points_to_search || !coverage.too_long.empty();
  if (!is_too_large_) check_repeatable(first);

  do {
    work_side_by_side();
  } while (!is_over(false));  // a last sample may have shown new places to preempt
}

void Campaign::work_side_by_side() {
  search_has_stopped_ = false;
  std::vector<std::future<void>> samplers;
  for (std::size_t index = 1; index < launchers_.size(); ++index) {
    samplers.push_back(
        std::async(std::launch::async, [this, index] { work(launchers_[index], false); }));
  }
  work(launchers_.front(), true);
  for (std::future<void>& sampler : samplers) sampler.get();
}

bool Campaign::met_goals() const {
  const bool has_goal = options_.preemptions || options_.samples;
  const bool has_bound =
      has_goal && (!options_.preemptions || coverage.bound >= options_.preemptions);
  // One thread has one schedule.
  const unsigned samples =
      coverage.most_threads == 1 ? 0 : options_.samples.value_or(default_samples);
  return (coverage.exhaustive || has_bound) && coverage.samples >= samples && !plan_changed_;
}

bool Campaign::is_over(bool is_searching) const {
  // However long one execution is, each launcher takes a sample.
  const bool owes_samples = !trouble && is_too_large_ && samples_begun_ < launchers_.size();
  if (Clock::now() >= deadline_ || !coverage.too_long.empty()) return !owes_samples;
  if (!trouble) return met_goals();
  const unsigned found = trouble->script.preemptions();
  return !is_searching || trouble->verdict.kind != Verdict::Kind::bug || next_bound_ >= found;
}

void Campaign::work(Launcher& launcher, bool is_systematic) {
  launcher.move_here();
  bool sample_is_due = false;  // a lone launcher takes turns
  while (!interrupt_) {
    bool is_searching = false;
    bool wants_samples = false;
    {
      const std::lock_guard lock(mutex_);
      if (is_systematic && std::exchange(plan_changed_, false)) {
        search_.reset();
        next_bound_ = 0;
      }
      is_searching = is_systematic && !is_too_large_ && !coverage.exhaustive &&
                     next_bound_ <= options_.preemptions.value_or(model::detail::max_preemptions);
      if (is_over(is_searching) || search_has_stopped_) break;
      wants_samples = !trouble && (!options_.samples || coverage.samples < *options_.samples);
    }
    sample_is_due = launchers_.size() == 1 && wants_samples && !sample_is_due;
    is_searching && !sample_is_due ? search_once(launcher) : sample_once(launcher);
  }
  // An execution in progress is left to end, unless the verdict is settled: it may be a hang.
  const std::lock_guard lock(mutex_);
  if (is_systematic) search_has_stopped_ = true;
  if (is_systematic && trouble) interrupt_ = true;
}

void Campaign::load(Launcher& launcher, Plan::Mode mode, std::uint64_t seed) {
  const std::lock_guard lock(mutex_);
  Plan plan = plan_;
  plan.mode = mode;
  plan.seed = seed;
  plan.search = search_.get();
  plan.stays = mode != Plan::Mode::replay;
  launcher.load(plan, {{}, coverage.racy_sites});
}

void Campaign::search_once(Launcher& launcher) {
  if (!search_)
    search_.emplace(
        [&](auto* memory) { return SystematicSearch(next_bound_, true, memory, 1 << 23); });
  load(launcher, Plan::Mode::systematic);
  const Verdict verdict = launcher.run(&interrupt_);
  if (verdict.kind == Verdict::Kind::cut_off) return search_.reset();
  const bool passed = digest(launcher, verdict, false);
  const Result& result = launcher.channel().result;
  const std::lock_guard lock(mutex_);
  if (!passed) {
    interrupt_ = true;
  } else if (plan_changed_) {
    return;
  } else if (search_->diverged() || search_->is_retracing()) {
    trouble = {{Verdict::Kind::cannot_check}, launcher.script(), true};
  } else if (result.points > most_points_to_search || result.dropped_options) {
    is_too_large_ = true;
  } else if (!search_->advance(launcher.channel().segment)) {
    end_of_bound();
  }
}

void Campaign::end_of_bound() {
  coverage.bound = next_bound_++;
  coverage.exhaustive = !search_->reached_bound();
  search_.reset();
}

void Campaign::sample_once(Launcher& launcher) {
  std::unique_lock lock(mutex_);
  const std::uint64_t number = samples_begun_++;
  lock.unlock();
  load(launcher, Plan::Mode::sample, (std::uint64_t{options_.seed} << 40) + number);
  const Verdict verdict = launcher.run(&interrupt_);
  const bool passed = digest(launcher, verdict, true);
  const bool is_long = launcher.channel().result.points > most_points_to_search;
  if (passed && (launcher.has_stayed() ? std::has_single_bit(number)
                                       : (number % 32 == 31 || (number < 16 && !is_long))))
    check_repeatable(launcher);
}

void Campaign::check_repeatable(Launcher& launcher) {
  const std::uint64_t fingerprint = launcher.channel().result.fingerprint;
  const Script script = launcher.script();
  launcher.load({.rules = options_.rules}, script);
  const Verdict verdict = launcher.run(&interrupt_);
  if (verdict.kind == Verdict::Kind::interrupted ||
      (verdict.kind == Verdict::Kind::passed &&
       launcher.channel().result.fingerprint == fingerprint)) {
    return;
  }
  const std::lock_guard lock(mutex_);
  if (!trouble) trouble = {{Verdict::Kind::cannot_check}, script, true};
}

void Campaign::note_trouble(Launcher& launcher, Trouble found, bool is_sample) {
  const bool is_bug = found.verdict.kind == Verdict::Kind::bug;
  if (is_bug && is_sample) shrink(launcher, options_.rules, found, interrupt_);
  const std::lock_guard lock(mutex_);
  const bool is_better =
      trouble && is_bug &&
      (trouble->verdict.kind != Verdict::Kind::bug ||
       found.script.preemptions() + (is_sample ? 1 : 0) <= trouble->script.preemptions());
  if (trouble && !is_better) return;
  trouble = found;
  if (!options_.preemptions) deadline_ = Clock::now() + time_to_prove_fewest;
}

bool Campaign::digest(Launcher& launcher, const Verdict& verdict, bool is_sample) {
  using enum Verdict::Kind;
  if (verdict.kind == interrupted || verdict.kind == cut_off) return false;
  const Channel& shared = launcher.channel();
  const Result& result = shared.result;
  std::unique_lock lock(mutex_);
  ++(is_sample ? coverage.samples : coverage.executions);
  if (verdict.kind != passed && verdict.kind != too_long) {
    lock.unlock();
    note_trouble(launcher, {verdict, launcher.script(), false, &launcher}, is_sample);
    return false;
  }
  coverage.most_threads = std::max(coverage.most_threads, result.threads);
  coverage.cut_a_loop = coverage.cut_a_loop || result.cut_a_loop;
  coverage.drew_entropy = coverage.drew_entropy || result.entropy.stack != 0;
  if (is_sample || plan_.expected_points == 0) {
    plan_.expected_points = static_cast<unsigned>(std::max<std::uint64_t>(
        result.points, (std::uint64_t{plan_.expected_points} * 7 + result.points) / 8));
  }
  if (verdict.kind == too_long) {
    if (coverage.too_long.empty())
      coverage.too_long = verdict.message + Story(shared).stopping_place();
    return false;
  }
  note_gaps(shared);
  note_places_to_preempt(shared);
  const std::optional<Script> leaking = compare_leaks(launcher);
  lock.unlock();
  if (leaking) note_trouble(launcher, {{bug, "NoLeak"}, *leaking}, true);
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
  }
  if (changed) {
    plan_changed_ = true;
    coverage.bound.reset();
    coverage.exhaustive = false;
  }
}

}  // namespace ctlpool::check
