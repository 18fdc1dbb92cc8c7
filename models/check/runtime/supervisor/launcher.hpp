// SPDX-License-Identifier: MIT
// Runs executions, one at a time, on one processor.
//
// Their processes are forked from a small one that was itself forked before the search began. So
// all start from the same memory. A process stays for the next execution where it can.
#pragma once

#include <atomic>
#include <string>

#include "../channel.hpp"
#include "options.hpp"
#include "system.hpp"

namespace ctlpool::check {

struct Verdict {
  enum class Kind : std::uint8_t {
    passed,
    bug,
    cannot_check,
    too_long,
    script_misfit,
    blocked,
    interrupted,
    cut_off,  ///< Its process could not go on with it. The next will.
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
  /// Runs what was loaded. `interrupt` cuts it short.
  Verdict run(const std::atomic<bool>* interrupt = nullptr);
  /// Whatever a plan allows, each further execution has a process of its own.
  void stop_staying() { may_stay_ = false; }
  [[nodiscard]] bool has_stayed() const { return channel_->plan.stays; }

  [[nodiscard]] Channel& channel() const { return *channel_; }
  /// Of the last execution, with the racy sites that it began with.
  [[nodiscard]] Script script() const;

  std::uint64_t processes = 0;  ///< That it has started.
  ScratchFile output;           ///< These two are written under Plan::keeps_output.
  ScratchFile errors;

 private:
  struct Watch {
    std::uint64_t steps = 0;
    double seconds_asleep = 0;
    bool is_too_long = false;
    unsigned looks_asleep = 0;
    double cpu_seconds = 0;
    std::optional<double> cpu_seconds_at_first{};
    std::string stall{};
    unsigned looks_since_stall = 0;
  };

  void fork_executions();
  void wake_or_fork();
  void look_for_stall(Watch& watch) const;
  [[nodiscard]] Verdict verdict(const Watch& watch) const;

  unsigned processor_;
  ExecutionLimits limits_;
  Channel* channel_;
  pid_t forker_ = 0;
  bool may_stay_ = true;
  bool lacks_fibers_ = false;  ///< The next execution is forked, and lists what it needs.
  bool has_resident_ = false;
};

}  // namespace ctlpool::check
