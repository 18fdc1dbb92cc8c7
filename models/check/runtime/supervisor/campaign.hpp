// SPDX-License-Identifier: MIT
// The checking of one program, by three searches that share the launchers' time. The first launcher
// goes through the schedules by rising bound, which gives short counterexamples. The others sample.
// All take part in the graph search, which alone can end with every behaviour.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "coverage.hpp"
#include "options.hpp"
#include "shared_memory.hpp"

namespace ctlpool::check {

class Campaign {
 public:
  Campaign(const Options& options, std::deque<Launcher>& launchers,
           Shared<SystematicSearch>& search);

  /// The usual schedule, whose verdict it returns. It is `is_live` as in a Plan.
  Verdict begin(bool is_live);
  /// Searches until there is trouble, the goals are met or the time is up.
  void run(const Verdict& of_first);
  [[nodiscard]] bool met_goals() const;

  Coverage coverage;
  std::optional<Trouble> trouble;
  /// What the first execution printed.
  std::string first_output;
  std::string first_errors;

 private:
  enum Job : std::uint8_t { bounded, sampling, graphs };
  /// The steps that a launcher has given to each, by the share that each is owed.
  using Effort = std::array<double, 3>;

  void work_side_by_side();
  void work(std::size_t index);
  [[nodiscard]] std::optional<Job> next_job(std::size_t index, Effort& effort);
  [[nodiscard]] double share_of_graphs() const;
  [[nodiscard]] bool wants_graphs() const;
  [[nodiscard]] bool is_over(bool is_searching) const;
  void show_progress();

  void search_once(Launcher& launcher);
  void sample_once(Launcher& launcher);
  void extend_graph(Launcher& launcher, GraphPass::Share& share);
  [[nodiscard]] Trouble straightened(Launcher& launcher, const Verdict& verdict);
  void load(Launcher& launcher, Plan::Mode mode, std::uint64_t seed = 0);
  /// A failure counts only if it happens in a fresh process too.
  Verdict execute(Launcher& launcher);
  void check_repeatable(Launcher& launcher);

  /// Learns what it can from the launcher's last execution. True if that passed.
  bool digest(Launcher& launcher, const Verdict& verdict, Job job);
  void note_trouble(Launcher& launcher, Trouble found, Job job);
  void note_gaps(const Channel& shared);
  void note_places_to_preempt(const Channel& shared);
  /// An execution that has a leak which some other has not, if there now is one.
  [[nodiscard]] std::optional<Script> compare_leaks(const Launcher& launcher);

  using Clock = std::chrono::steady_clock;

  const Options& options_;
  std::deque<Launcher>& launchers_;
  std::atomic<bool> interrupt_ = false;

  mutable std::mutex mutex_;  ///< Guards the public members, and those down to the next comment.
  Clock::time_point deadline_;
  Plan plan_;
  model::detail::Profile profile_;
  GraphPass graphs_;
  bool plan_changed_ = false;  ///< There are new places to preempt, so the search must start again.
  bool search_has_stopped_ = false;
  bool is_too_large_ = false;
  unsigned next_bound_ = 0;
  std::uint64_t samples_begun_ = 0;
  std::optional<std::map<Address, Script>> usual_leaks_;  ///< Those that every execution has had.

  // These belong to the first launcher's thread.
  Shared<SystematicSearch>& search_;
  std::optional<Clock::time_point> next_progress_;  ///< On a terminal.
};

}  // namespace ctlpool::check
