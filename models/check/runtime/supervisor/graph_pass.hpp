// SPDX-License-Identifier: MIT
// The graph search of one program, shared among the launchers. It begins with a few probes, which
// estimate its size. If it ends, and has cut short only loops that are short, it goes again and
// follows those to their ends. The campaign's lock guards it, but for a Share's own search.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "../../../engine/graph_search.hpp"
#include "launcher.hpp"

namespace ctlpool::check {

struct GraphCoverage {
  bool is_complete = false;
  std::string obstacle;  ///< What it cannot follow, if it has stopped for that.
  std::uint64_t executions = 0;
  std::uint64_t blocked = 0;       ///< Further ones, which were no behaviour or a repeated one.
  std::uint64_t runs = 0;          ///< Of any kind, probes included.
  std::optional<double> estimate;  ///< Of the first two together.
  unsigned followed_rounds = 0;
  unsigned most_rounds = 0;  ///< Of a loop that had more than those; 0 if none had.
  bool could_reuse = false;
};

class GraphPass {
 public:
  /// One launcher's part.
  struct Share {
    graph::Search search;
    bool has_work = false;
    bool is_probing = false;
    unsigned attempt = 0;
  };

  GraphPass(const Rules& rules, std::deque<Launcher>& launchers);

  [[nodiscard]] Share& share(std::size_t launcher) { return shares_[launcher]; }
  [[nodiscard]] bool is_running() const {
    return !coverage.is_complete && coverage.obstacle.empty();
  }
  /// Whether the share has an execution to run. If it has none, the next that has one to spare
  /// gives it.
  [[nodiscard]] bool find_work(Share& share);
  [[nodiscard]] const LoopSites& loops() const { return loops_; }
  /// After an execution that passed or was blocked. False if the share is not to advance.
  [[nodiscard]] bool note_execution(Share& share, const Result& result);
  void note_advance(Share& share, bool has_work);
  /// As when further instructions have turned out to be steps.
  void start_afresh() {
    earlier_.reset();
    start_again();
  }

  /// The present search, unless only an earlier one has ended.
  [[nodiscard]] const GraphCoverage& best() const {
    return coverage.is_complete || !earlier_ ? coverage : *earlier_;
  }

  GraphCoverage coverage;

 private:
  void start_again();

  std::deque<Share> shares_;
  std::optional<graph::Search::Work> spare_;
  std::optional<GraphCoverage> earlier_;
  LoopSites loops_;
  unsigned attempt_ = 1;
  unsigned probes_begun_ = 0;
  unsigned probes_ended_ = 0;
  double total_weight_ = 0;
  bool has_begun_ = false;
};

}  // namespace ctlpool::check
