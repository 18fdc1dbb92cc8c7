// SPDX-License-Identifier: MIT
// A wait for a composed future or a group, by a thread that may have to run the work below it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "observed_graph.hpp"
#include "wait.hpp"

namespace ctlpool::detail {

template <class Sync>
class GraphWait : public Wait<Sync> {
  using Graph = ObservedGraph<Sync>;
  using Node = Ref<typename Graph::Node>;

 public:
  /// Whether the calling thread is in any call of the library, and so has more to do than sleep.
  [[nodiscard]] static bool is_worthwhile(const PoolLink<Sync>& link) noexcept {
    return link.thread_slot() != nullptr || Sync::thread_slot() != nullptr;
  }

  /// Unless `is_needed`, all the work is only a last resort.
  explicit GraphWait(Waitable<Sync>& root, bool is_needed = true) noexcept
      : root_(root), is_needed_(is_needed) {}

  [[nodiscard]] PoolLink<Sync>& link() const noexcept { return root_.link(); }
  [[nodiscard]] bool is_over() const noexcept { return root_.is_over(); }
  [[nodiscard]] bool has_news() const noexcept { return seen_->graph.has_news(); }

  bool run_needed() {
    if (is_needed_ && root_.run_here()) return true;
    if (!seen_) {
      seen_ = std::make_unique<Seen>(root_, is_needed_);
      this->worker = PermitHolder<Sync>::anywhere(link());
    }
    seen_->graph.update([&](const Node& node, TimePoint from) { note_work(node, from); });
    if (seen_->graph.is_stuck()) raise_own_wait();
    this->alarm = ring_timers();
    // Where no pool counts on this thread, nobody else will run what it can.
    return run_first(seen_->needed) || (this->worker == nullptr && run_first(seen_->optional));
  }

  [[nodiscard]] bool has_last_resort() noexcept { return last_resort() != nullptr; }
  void run_last_resort() { run_first(seen_->optional); }

  [[nodiscard]] Needs needs() const noexcept override {
    if (has_news() || root_.needs() == Needs::nothing) return Needs::nothing;
    if (this->alarm != never || !seen_->optional.empty()) return Needs::no_worker;
    return seen_->graph.needs(*this->worker);
  }

  void wake() const noexcept override { seen_->graph.news().notify(); }

  template <class Predicate>
  bool sleep(Predicate is_woken, TimePoint time) {
    return seen_->graph.news().await(is_woken, time);
  }

 protected:
  ~GraphWait() = default;

  /// What run_last_resort() would run, or null.
  [[nodiscard]] Waitable<Sync>* last_resort() noexcept { return first_of(seen_->optional); }

 private:
  struct Timer {
    TimePoint due;
    Node node;

    /// The earliest is the top of the heap.
    bool operator<(const Timer& other) const noexcept { return due > other.due; }
  };

  /// Made only once the root has no work of its own.
  struct Seen {
    Seen(Waitable<Sync>& root, bool is_needed) : graph(root, is_needed) {}

    Graph graph;
    std::deque<Node> needed;
    std::deque<Node> optional;
    std::vector<Timer> timers;
  };

  void note_work(const Node& node, TimePoint from) {
    if (from == due_now) return (node->is_needed ? seen_->needed : seen_->optional).push_back(node);
    seen_->timers.push_back({from, node});
    std::push_heap(seen_->timers.begin(), seen_->timers.end());
  }

  /// Notes those that are due, and returns when the next is.
  TimePoint ring_timers() {
    for (std::vector<Timer>& timers = seen_->timers; !timers.empty(); timers.pop_back()) {
      if (timers.front().node->target && timers.front().due > Sync::now()) {
        return timers.front().due;
      }
      note_work(timers.front().node, due_now);
      std::pop_heap(timers.begin(), timers.end());
    }
    return never;
  }

  /// Drops what others have taken, or what is no longer awaited.
  Waitable<Sync>* first_of(std::deque<Node>& work) const noexcept {
    for (; !work.empty(); work.pop_front()) {
      Waitable<Sync>* target = work.front()->target.get();
      const bool is_awaited = target == &root_ || (target != nullptr && !target->is_over());
      if (is_awaited && target->runnable_from() != never) return target;
    }
    return nullptr;
  }

  bool run_first(std::deque<Node>& work) {
    Waitable<Sync>* target = first_of(work);
    if (target != nullptr) target->run_here();
    return target != nullptr;
  }

  Waitable<Sync>& root_;
  const bool is_needed_;
  std::unique_ptr<Seen> seen_;
};

/// Whether `root` was over in time.
template <class Sync>
bool wait_for_graph(Waitable<Sync>& root, TimePoint deadline, Help help) {
  if (help == Help::none || !GraphWait<Sync>::is_worthwhile(root.link())) {
    return root.Waitable<Sync>::wait(deadline, help);
  }
  struct Whole final : GraphWait<Sync> {
    using GraphWait<Sync>::GraphWait;
  } whole(root);
  return wait_until<Sync>(whole, deadline);
}

}  // namespace ctlpool::detail
