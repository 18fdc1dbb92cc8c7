// SPDX-License-Identifier: MIT
// What a campaign has covered, and the words for that.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph_pass.hpp"

namespace ctlpool::check {

struct Coverage {
  std::optional<unsigned> bound;  ///< Every schedule with at most so many preemptions has passed.
  bool is_bound_enough = false;   ///< And a higher one would add none.
  std::uint64_t executions = 0;   ///< Of that search.
  std::uint64_t samples = 0;
  std::uint64_t processes = 0;
  GraphCoverage graph;
  unsigned most_threads = 0;
  bool cut_a_loop = false;
  bool has_weak_orders = false;
  bool drew_entropy = false;
  std::vector<Address> racy_sites;
  /// By what and which: where it first happened.
  std::map<std::pair<std::string, std::int64_t>, std::string> gaps;
  std::string too_long;  ///< Why some execution was stopped, if one was.

  /// The bounded search lacks some behaviours of weak memory.
  [[nodiscard]] bool is_complete() const {
    return graph.is_complete || (is_bound_enough && !has_weak_orders);
  }
  [[nodiscard]] std::string headline() const;
  /// Each of its lines begins with a line end.
  [[nodiscard]] std::string limits(const Rules& rules) const;
  /// Why the graph search is not complete.
  [[nodiscard]] std::string shortfall() const;
  [[nodiscard]] std::string progress() const;
};

/// "41,000 sampled schedules"
[[nodiscard]] std::string counted(std::uint64_t count, const std::string& thing);

}  // namespace ctlpool::check
