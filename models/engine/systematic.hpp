// SPDX-License-Identifier: MIT
// The exhaustive search, and the two reductions that make it affordable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <unordered_set>
#include <vector>

#include "footprint.hpp"
#include "search.hpp"

namespace ctlpool::model::detail {

/// The states whose futures have been explored, each with the preemptions that were left there.
class ExploredStates {
 public:
  /// Once it has `most`, it learns no more.
  ExploredStates(std::pmr::memory_resource* memory, std::uint64_t most)
      : entries_(1024, memory), most_(most), outlooks_(memory) {}

  /// Null unless the state was explored with at least as many.
  [[nodiscard]] const Outlook* find(std::uint64_t state, unsigned preemptions_left);
  void insert(std::uint64_t state, unsigned preemptions_left, const Outlook& outlook);
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  static constexpr std::uint64_t short_state_mask = (std::uint64_t{1} << 60) - 1;

  struct Entry {
    std::uint64_t state : 60;
    std::uint64_t preemptions_left : 4;
    const Outlook* outlook;  ///< Null in an empty entry.
  };
  struct HashOutlook {
    std::size_t operator()(const Outlook& outlook) const;
  };

  Entry& entry_for(std::uint64_t short_state);
  void grow();

  std::pmr::vector<Entry> entries_;
  std::uint64_t most_;
  std::uint64_t size_ = 0;
  std::pmr::unordered_set<Outlook, HashOutlook> outlooks_;  ///< Most states share theirs.
};

/// Depth first through every execution that has at most a given number of preemptions. With
/// `reduce` it skips states that it has explored, and preemptions that cannot matter.
class SystematicSearch {
 public:
  SystematicSearch(unsigned preemptions, bool reduce,
                   std::pmr::memory_resource* memory = std::pmr::new_delete_resource(),
                   std::uint64_t most_states = ~std::uint64_t{0});
  [[nodiscard]] unsigned decide(const Decision& decision, const Segment& before);
  /// Prepares the next execution, if there is one.
  [[nodiscard]] bool advance(const Segment& last);
  /// Most preemptions are declined, and this says so without the cost of a Decision.
  [[nodiscard]] bool may_preempt_at(unsigned number) const { return number >= next_preemption_; }
  /// Whether an execution left a path that an earlier one took with the same decisions.
  [[nodiscard]] bool diverged() const { return diverged_; }
  [[nodiscard]] std::uint64_t states() const { return explored_.size(); }
  /// Each decision before this one takes its usual option, and need not be asked for.
  [[nodiscard]] unsigned next_question() const;
  [[nodiscard]] bool is_retracing() const { return retraced_ < script_.size(); }
  /// If no execution has used every preemption, a higher bound would add none.
  [[nodiscard]] bool reached_bound() const { return reached_bound_; }

 private:
  struct Branch {
    Decision decision;
    unsigned untried;
    unsigned preemptions_left;  ///< Before it.
    unsigned taken = 0;
    Segment segment{};  ///< From the option taken to the next branch.
    Outlook outlook{};  ///< Over the options finished so far.

    [[nodiscard]] bool preempts() const;
    [[nodiscard]] unsigned preemptions_left_after() const;
    [[nodiscard]] std::uint64_t state_after() const;
  };

  unsigned retrace(const Decision& decision);
  bool take_next_option(Branch& branch);
  void finish_option(Branch& branch, const Outlook& outlook) const;
  void plan_next_preemption();

  bool reduce_;
  bool diverged_ = false;
  unsigned next_preemption_ = 0;
  bool reached_bound_ = false;
  unsigned preemptions_left_;
  std::pmr::vector<Branch> path_;
  std::pmr::vector<const Branch*>
      script_;  ///< The deviations that lead to this execution's new part.
  std::size_t retraced_ = 0;
  bool merged_ = false;  ///< The rest of this execution was covered by earlier ones.
  ExploredStates explored_;
};

}  // namespace ctlpool::model::detail
