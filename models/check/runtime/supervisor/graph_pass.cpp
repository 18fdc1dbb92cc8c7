// SPDX-License-Identifier: MIT
#include "graph_pass.hpp"

#include <algorithm>
#include <utility>

namespace ctlpool::check {
namespace {

constexpr unsigned probes = 12;
constexpr unsigned short_loop = 64;

}  // namespace

GraphPass::GraphPass(const Rules& rules, std::deque<Launcher>& launchers) {
  const graph::Budgets budgets{rules.timeouts, rules.spurious, rules.stale_reads == 0};
  for (const Launcher& launcher : launchers)
    shares_.push_back({{launcher.channel().graph, budgets}});
  if (rules.faults != 0) coverage.obstacle = "--faults";
  if (rules.stale_reads != 0 && rules.stale_reads < Rules().stale_reads)
    coverage.obstacle = "a limit on stale reads";
}

void GraphPass::start_again() {
  ++attempt_;
  spare_.reset();
  probes_begun_ = probes_ended_ = 0;
  total_weight_ = 0;
  has_begun_ = false;
  coverage = {.obstacle = coverage.obstacle, .runs = coverage.runs, .estimate = {}};
}

bool GraphPass::find_work(Share& share) {
  if (std::exchange(share.attempt, attempt_) != attempt_) share.has_work = false;
  if (share.has_work || !is_running()) return is_running();
  share.is_probing = probes_begun_ != probes;
  if (share.is_probing) {
    share.search.begin_probe(probes_begun_++);
  } else if (!std::exchange(has_begun_, true)) {
    share.search.begin();
  } else if (spare_) {
    note_advance(share, share.search.take_over(*std::exchange(spare_, std::nullopt)));
    return share.has_work;
  } else {
    return false;
  }
  return share.has_work = true;
}

bool GraphPass::note_execution(Share& share, const Result& result) {
  ++coverage.runs;
  if (share.attempt != attempt_) return false;
  if (result.not_in_graph != nullptr) coverage.obstacle = result.not_in_graph;
  if ((result.loops.all | result.loops.endless) != 0) {
    loops_.all |= result.loops.all;
    loops_.endless |= result.loops.endless;
    start_again();
    return false;
  }
  if (share.is_probing) {
    total_weight_ += share.search.weight();
  } else {
    ++(result.ending == Result::Ending::blocked ? coverage.blocked : coverage.executions);
    coverage.followed_rounds = loops_.rounds;
    coverage.most_rounds = std::max(coverage.most_rounds, result.most_rounds);
    coverage.could_reuse = coverage.could_reuse || result.could_reuse;
  }
  return is_running();
}

void GraphPass::note_advance(Share& share, bool has_work) {
  share.has_work = has_work;
  if (share.attempt != attempt_) return;
  if (share.is_probing) {
    if (!has_work && ++probes_ended_ == probes) coverage.estimate = total_weight_ / probes;
    return;
  }
  const auto is_searching = [&](const Share& one) {
    return one.attempt == attempt_ && one.has_work && !one.is_probing;
  };
  if (has_work && !spare_ && !std::all_of(shares_.begin(), shares_.end(), is_searching))
    spare_ = share.search.split();
  coverage.is_complete = coverage.obstacle.empty() && !spare_ &&
                         std::none_of(shares_.begin(), shares_.end(), is_searching);
  if (!coverage.is_complete || coverage.most_rounds == 0 || coverage.most_rounds > short_loop)
    return;
  earlier_ = coverage;
  loops_.rounds = short_loop;
  start_again();
}

}  // namespace ctlpool::check
