// SPDX-License-Identifier: MIT
// Runs executions, one at a time, on one processor.
//
// Each is forked from a small process that was itself forked before the search began. So all start
// from the same memory, and none pays for copying the search's tables.
#pragma once

#include <atomic>
#include <string>

#include "../../../models/support/systematic.hpp"
#include "../channel.hpp"
#include "options.hpp"
#include "system.hpp"

namespace ctlpool::check {

using model::detail::SystematicSearch;

struct Verdict {
  enum class Kind : std::uint8_t {
    passed,
    bug,
    cannot_check,
    too_long,
    script_misfit,
    interrupted
  };
  Kind kind = Kind::passed;
  std::string promise{};
  std::string message{};
};

class Launcher;

/// An execution that did not pass.
struct Trouble {
  Verdict verdict;
  Script script;
  bool is_unrepeatable = false;      ///< The trouble is that the script runs in more than one way.
  const Launcher* holder = nullptr;  ///< If it could not be checked: whose channel says where.
};

struct ExecutionLimits {
  double seconds;  ///< The search's.
  std::uint64_t mebibytes;
};

class Launcher {
 public:
  Launcher(unsigned processor, ExecutionLimits limits);

  /// Returns false in the supervisor, and true in each process that is to run an execution. Those
  /// have all that `prepare()` has done.
  [[nodiscard]] bool start(void (*prepare)());
  /// Its executions then count towards the CPU time of this process.
  void stop() const;
  /// Moves the calling thread to this launcher's processor, where a hand-over costs least.
  void move_here() const;

  void load(const Plan& plan, const Script& script);
  /// Runs what was loaded. `search` answers its questions, and `interrupt` cuts it short.
  Verdict run(SystematicSearch* search = nullptr, const std::atomic<bool>* interrupt = nullptr);

  [[nodiscard]] Channel& channel() const { return *channel_; }
  /// Of the last execution, with the racy sites that it began with.
  [[nodiscard]] Script script() const;

  ScratchFile output;  ///< These two are written under Plan::keeps_output.
  ScratchFile errors;

 private:
  struct Watch {
    std::uint64_t steps = 0;
    double seconds_asleep = 0;
    bool is_too_long = false;
    unsigned looks_asleep = 0;
    double cpu_seconds = 0;
    std::string stall{};
    unsigned looks_since_stall = 0;
  };

  void fork_executions();
  void answer(SystematicSearch& search);
  void look_for_stall(Watch& watch) const;
  [[nodiscard]] Verdict verdict(const Watch& watch) const;

  unsigned processor_;
  ExecutionLimits limits_;
  Channel* channel_;
  pid_t forker_ = 0;
};

}  // namespace ctlpool::check
