// SPDX-License-Identifier: MIT
// Says how a check ended, on stderr and as evidence. Each call returns the exit status.
#pragma once

#include <chrono>
#include <string>

#include "../../../engine/evidence.hpp"
#include "campaign.hpp"

namespace ctlpool::check {

class Report {
 public:
  Report(const Options& options, char** arguments, Launcher& launcher);

  int of_campaign(const Campaign& campaign);
  int of_replay();

 private:
  int pass(const Campaign& campaign);
  int bug(const Trouble& trouble, const Coverage& coverage);
  int tell_bug(const Verdict& verdict, const std::string& minimality);
  int unrepeatable(const Script& script);
  int cannot_check(const std::string& why);
  int conclude(int status);

  /// Runs the script with a trace of its last steps and of those around its switches, and keeps its
  /// output.
  Verdict trace(const Script& script);
  [[nodiscard]] std::string command_with(const std::string& options) const;

  const Options& options_;
  char** arguments_;
  Launcher& launcher_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  model::Evidence evidence_;
};

}  // namespace ctlpool::check
