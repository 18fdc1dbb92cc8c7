// SPDX-License-Identifier: MIT
#include "systematic.hpp"

namespace ctlpool::model::detail {

const Outlook* ExploredStates::find(std::uint64_t state, unsigned preemptions_left) {
  const Entry& entry = entry_for(state & short_state_mask);
  return entry.preemptions_left >= preemptions_left ? entry.outlook : nullptr;
}

void ExploredStates::insert(std::uint64_t state, unsigned preemptions_left,
                            const Outlook& outlook) {
  if (size_ == most_) return;
  if (size_ * 2 > entries_.size()) grow();
  Entry& entry = entry_for(state & short_state_mask);
  if (entry.outlook == nullptr) ++size_;
  entry = {state & short_state_mask, preemptions_left & 0xFU, &*outlooks_.insert(outlook).first};
}

std::size_t ExploredStates::HashOutlook::operator()(const Outlook& outlook) const {
  std::uint64_t hash = mix(outlook.step.reads, outlook.step.writes);
  for (const Footprint& others : outlook.meanwhile) {
    hash = mix(hash, others.reads * 3 + others.writes);
  }
  return hash;
}

ExploredStates::Entry& ExploredStates::entry_for(std::uint64_t short_state) {
  for (std::uint64_t probe = short_state >> 24;; ++probe) {
    Entry& entry = entries_[probe & (entries_.size() - 1)];
    if (entry.outlook == nullptr || entry.state == short_state) return entry;
  }
}

void ExploredStates::grow() {
  std::pmr::vector<Entry> old(entries_.size() * 2, entries_.get_allocator());
  old.swap(entries_);
  for (const Entry& entry : old) {
    if (entry.outlook != nullptr) entry_for(entry.state) = entry;
  }
}

bool SystematicSearch::Branch::preempts() const {
  if ((decision.faults >> taken & 1) != 0) return true;
  return decision.kind == Decision::Kind::preemption && taken != decision.usual;
}

unsigned SystematicSearch::Branch::preemptions_left_after() const {
  return preemptions_left - (preempts() ? 1 : 0);
}

std::uint64_t SystematicSearch::Branch::state_after() const { return mix(decision.state, taken); }

SystematicSearch::SystematicSearch(unsigned preemptions, bool reduce,
                                   std::pmr::memory_resource* memory, std::uint64_t most_states)
    : reduce_(reduce),
      preemptions_left_(preemptions),
      path_(memory),
      script_(memory),
      explored_(memory, most_states) {
  path_.reserve(max_decisions);  // so that nothing is allocated within an execution
  plan_next_preemption();
}

unsigned SystematicSearch::decide(const Decision& decision, const Segment& before) {
  if (is_retracing()) return retrace(decision);
  if (merged_) return decision.usual;

  if (!path_.empty()) path_.back().segment = before;
  const unsigned unaffordable = preemptions_left_ == 0 ? decision.faults : 0;
  path_.push_back({decision, decision.options & ~unaffordable, preemptions_left_});
  merged_ = !take_next_option(path_.back());
  plan_next_preemption();
  return merged_ ? decision.usual : path_.back().taken;
}

unsigned SystematicSearch::retrace(const Decision& decision) {
  const Branch& next = *script_[retraced_];
  if (decision.number < next.decision.number) return decision.usual;
  if (decision.state != next.decision.state || decision.options != next.decision.options) {
    diverged_ = true;
    return decision.usual;
  }
  ++retraced_;
  plan_next_preemption();
  return next.taken;
}

bool SystematicSearch::advance(const Segment& last) {
  Outlook later;
  if (merged_) {
    later = path_.back().outlook;
    path_.pop_back();
  } else if (!path_.empty()) {
    path_.back().segment = last;
  }

  for (; !path_.empty(); path_.pop_back()) {
    Branch& branch = path_.back();
    const Outlook outlook = branch.segment.followed_by(later);
    if (reduce_ && branch.decision.kind != Decision::Kind::value) {
      explored_.insert(branch.state_after(), branch.preemptions_left_after(), outlook);
    }
    finish_option(branch, outlook);
    if (take_next_option(branch)) break;
    later = branch.outlook;
  }

  script_.clear();
  for (const Branch& branch : path_) {
    if (branch.taken != branch.decision.usual) script_.push_back(&branch);
  }
  retraced_ = 0;
  merged_ = false;
  plan_next_preemption();
  return !path_.empty();
}

bool SystematicSearch::take_next_option(Branch& branch) {
  const Decision& decision = branch.decision;
  while (branch.untried != 0) {
    const bool usual = (branch.untried >> decision.usual & 1) != 0;
    branch.taken = usual ? decision.usual : first_of(branch.untried);
    branch.untried &= ~(1U << branch.taken);
    preemptions_left_ = branch.preemptions_left_after();

    // A value is chosen in the middle of a step, where the hash does not name a state.
    if (decision.kind == Decision::Kind::value) return true;
    const Outlook* const known = explored_.find(branch.state_after(), preemptions_left_);
    if (known == nullptr) return true;
    finish_option(branch, *known);
  }
  return false;
}

void SystematicSearch::finish_option(Branch& branch, const Outlook& outlook) const {
  const Decision& decision = branch.decision;
  Outlook& whole = branch.outlook;
  const bool is_value = decision.kind == Decision::Kind::value;
  for (unsigned thread = 0; thread < max_threads; ++thread) {
    if (is_value || thread != branch.taken) whole.meanwhile[thread].add(outlook.meanwhile[thread]);
  }

  if (is_value) {
    whole.step.add(outlook.step);
    whole.step_blocks_others = whole.step_blocks_others || outlook.step_blocks_others;
  } else if (reduce_ && decision.kind == Decision::Kind::preemption && !branch.preempts()) {
    const Footprint& after_step = outlook.meanwhile[branch.taken];
    if (outlook.step_blocks_others || outlook.step.conflicts_with(after_step)) return;
    branch.untried = 0;
    whole.meanwhile[branch.taken] = after_step;  // the later suspension stands for this one
  }
}

unsigned SystematicSearch::next_question() const {
  if (is_retracing()) return script_[retraced_]->decision.number;
  return merged_ ? no_decision : 0;
}

void SystematicSearch::plan_next_preemption() {
  reached_bound_ = reached_bound_ || preemptions_left_ == 0;
  next_preemption_ = is_retracing() || preemptions_left_ != 0 ? next_question() : no_decision;
}

}  // namespace ctlpool::model::detail
