// SPDX-License-Identifier: MIT
// Liveness: can a run stay for ever among the states that owe something?
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace ctlpool::spec {

/// Under weak fairness it can if such states form a strongly connected part, in which each thread
/// either takes a step that is due or somewhere has none. The parts are found by Tarjan's
/// algorithm.
class FairCycles {
 public:
  /// Under `strong`, a run takes in the end any way out that keeps coming up.
  enum class Fairness : std::uint8_t { weak, strong };

  explicit FairCycles(Fairness fairness) : fairness_(fairness) {}

  /// States are numbered in the order in which they are added.
  void add_state(bool owes) {
    nodes_.push_back(
        {.first = static_cast<std::uint32_t>(steps_.size()), .index = owes ? unseen : done});
  }

  /// Of the last state. `due` has the bit of its thread, if fairness calls for the step.
  void add_step(std::uint32_t to, std::uint32_t due) { steps_.push_back({to, due}); }

  [[nodiscard]] std::optional<std::uint32_t> first_on_a_fair_cycle() {
    add_state(false);  // where the last state's steps end
    for (std::uint32_t root = 0; root < nodes_.size(); ++root) {
      if (nodes_[root].index == unseen) search_from(root);
    }
    return first_ == done ? std::nullopt : std::optional(first_);
  }

 private:
  static constexpr std::uint32_t unseen = UINT32_MAX - 1;
  static constexpr std::uint32_t done = UINT32_MAX;

  struct Step {
    std::uint32_t to;
    std::uint32_t due;
  };
  struct Node {
    std::uint32_t first;  ///< Of its steps.
    std::uint32_t index;  ///< In open_, while it is there.
  };
  struct Visit {
    std::uint32_t node;
    std::uint32_t next_step;
    std::uint32_t lowest;
  };

  void enter(std::uint32_t node) {
    nodes_[node].index = static_cast<std::uint32_t>(open_.size());
    open_.push_back(node);
    path_.push_back({node, nodes_[node].first, nodes_[node].index});
  }

  void search_from(std::uint32_t root) {
    for (enter(root); !path_.empty();) {
      Visit& visit = path_.back();
      if (visit.next_step == nodes_[visit.node + 1].first) {
        leave();
      } else if (const std::uint32_t to = steps_[visit.next_step++].to;
                 nodes_[to].index == unseen) {
        enter(to);
      } else {
        visit.lowest = std::min(visit.lowest, nodes_[to].index);
      }
    }
  }

  void leave() {
    const Visit visit = path_.back();
    path_.pop_back();
    if (visit.lowest < nodes_[visit.node].index) {
      path_.back().lowest = std::min(path_.back().lowest, visit.lowest);
      return;
    }
    const auto part = std::span(open_).subspan(visit.lowest);
    if (is_fair(part)) first_ = std::min(first_, std::ranges::min(part));
    for (const std::uint32_t node : part) nodes_[node].index = done;
    open_.resize(visit.lowest);
  }

  /// A step from a finished part leads into it, or to a node that is done.
  [[nodiscard]] bool is_fair(std::span<const std::uint32_t> part) const {
    std::uint32_t always_due = UINT32_MAX;
    std::uint32_t moving = 0;
    for (const std::uint32_t node : part) {
      std::uint32_t due = 0;
      for (std::size_t step = nodes_[node].first; step < nodes_[node + 1].first; ++step) {
        due |= steps_[step].due;
        const bool stays = nodes_[steps_[step].to].index != done;
        if (stays) moving |= steps_[step].due;
        if (!stays && fairness_ == Fairness::strong) return false;
      }
      always_due &= due;
    }
    return (always_due & ~moving) == 0;
  }

  Fairness fairness_;
  std::vector<Node> nodes_;
  std::vector<Step> steps_;
  std::vector<std::uint32_t> open_;
  std::vector<Visit> path_;
  std::uint32_t first_ = done;
};

}  // namespace ctlpool::spec
