// SPDX-License-Identifier: MIT
// A failed execution, as data and as text.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace ctlpool::model {

struct Step {
  unsigned thread = 0;
  std::string action;
  std::string file;
  unsigned line = 0;
  std::string word;      ///< The ctl word after it, as "RUNNING/1"; empty before there is a pool.
  bool routine = false;  ///< A load, lock or unlock with no name in the spec.
  bool in_set_up = false;
};

struct Counterexample {
  std::string promise;
  std::string message;   ///< One line, and then any that explain it.
  std::string schedule;  ///< Empty if no single execution is at fault.
  std::vector<std::string> threads;
  std::vector<Step> steps;
};

/// Drops the set-up, and the routine steps except on either side of a switch between threads.
[[nodiscard]] std::vector<Step> abridge(const std::vector<Step>& steps);

/// One column for each thread that has a step, or one for all if they are many.
void print_steps(std::ostream& out, const Counterexample& counterexample);

/// The verdict, the steps, and the command that replays them if there is one.
void print_failure(std::ostream& out, const std::string& name, const Counterexample& failure,
                   const std::string& replay_command);

/// With two spaces before each line but the first.
[[nodiscard]] std::string indented(const std::string& text);

/// Quoted, if a shell would not take it as it is.
[[nodiscard]] std::string shell_word(const std::string& word);

}  // namespace ctlpool::model
