// SPDX-License-Identifier: MIT
// The search of one program. One launcher goes through every schedule by rising bound, with the
// models' own search; the others sample.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "launcher.hpp"
#include "options.hpp"
#include "shared_memory.hpp"

namespace ctlpool::check {

struct Coverage {
  std::optional<unsigned> bound;  ///< Every schedule with at most so many preemptions has passed.
  bool exhaustive = false;        ///< And a higher bound would add none.
  std::uint64_t executions = 0;   ///< Of the systematic search.
  std::uint64_t samples = 0;
  unsigned most_threads = 0;
  bool cut_a_loop = false;
  bool drew_entropy = false;
  std::vector<Address> racy_sites;
  /// By what and which: where it first happened.
  std::map<std::pair<std::string, std::int64_t>, std::string> gaps;
  std::string too_long;  ///< Why some execution was stopped, if one was.
};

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
  void work_side_by_side();
  void work(Launcher& launcher, bool is_systematic);
  void search_once(Launcher& launcher);
  void sample_once(Launcher& launcher);
  void end_of_bound();
  void check_repeatable(Launcher& launcher);
  /// Learns what it can from the launcher's last execution. True if that passed.
  bool digest(Launcher& launcher, const Verdict& verdict, bool is_sample);
  void note_trouble(Launcher& launcher, Trouble found, bool is_sample);
  void note_gaps(const Channel& shared);
  void note_places_to_preempt(const Channel& shared);
  /// An execution that has a leak which some other has not, if there now is one.
  [[nodiscard]] std::optional<Script> compare_leaks(const Launcher& launcher);
  [[nodiscard]] bool is_over(bool is_searching) const;
  void load(Launcher& launcher, Plan::Mode mode, std::uint64_t seed = 0);

  using Clock = std::chrono::steady_clock;

  const Options& options_;
  std::deque<Launcher>& launchers_;
  std::atomic<bool> interrupt_ = false;

  mutable std::mutex mutex_;  ///< Guards the public members, and those down to the next comment.
  Clock::time_point deadline_;
  Plan plan_;
  bool plan_changed_ = false;  ///< There are new places to preempt, so the search must start again.
  bool search_has_stopped_ = false;
  std::uint64_t samples_begun_ = 0;
  std::optional<std::map<Address, Script>> usual_leaks_;  ///< Those that every execution has had.

  // These belong to the systematic launcher's thread.
  Shared<SystematicSearch>& search_;
  unsigned next_bound_ = 0;
  bool is_too_large_ = false;
};

}  // namespace ctlpool::check
