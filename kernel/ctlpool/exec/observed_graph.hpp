// SPDX-License-Identifier: MIT
// One waiter's view of all that its wait depends on. It visits each future once, however many paths
// lead there, and again only when that future tells it of a change.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../base/event_count.hpp"
#include "inputs.hpp"
#include "wait.hpp"

namespace ctlpool::detail {

template <class Sync>
class ObservedGraph {
  struct Inbox;

 public:
  /// Other threads only call it, and so put it in the inbox.
  struct Node final : Follower<Sync>, RefCounted<Sync> {
    Node(Ref<Waitable<Sync>> observed, Ref<Inbox> its) noexcept
        : Follower<Sync>(Follower<Sync>::Kind::observer),
          target(std::move(observed)),
          inbox(std::move(its)) {}

    void notify() noexcept override { Ref<Inbox>(inbox)->receive(*this); }

    [[nodiscard]] Join join() const noexcept {
      const Inputs<Sync>* all = target->inputs();
      return all != nullptr ? all->join : Join::all;
    }

    Ref<Waitable<Sync>> target;  // null once it has ended, or nothing waits for it any more
    const Ref<Inbox> inbox;
    std::vector<Ref<Node>> inputs;
    StackLinks<Node> links;
    std::uint64_t inputs_known = 0;
    std::size_t dependents = 0;
    std::uint64_t last_search = 0;
    bool is_needed = false;  // some path to it passes no `any`
    bool is_observing = false;
    bool is_held = false;  // further down this thread's stack
    bool is_stuck = false;
  };

  ObservedGraph(Waitable<Sync>& root, bool is_needed)
      : root_(node_for(Ref<Waitable<Sync>>::to(root))) {
    root_->is_needed = is_needed;
    root_->dependents = 1;
  }
  ObservedGraph(const ObservedGraph&) = delete;
  ObservedGraph& operator=(const ObservedGraph&) = delete;
  ~ObservedGraph() {
    while (Node* node = by_age_.top()) forget(*Ref<Node>::to(*node)).clear();
    for (DeferredList told = inbox_->take(true); !told.empty();) receive_from(told);
  }

  [[nodiscard]] bool has_news() const noexcept { return inbox_->has_news.load(); }
  [[nodiscard]] EventCount<Sync>& news() const noexcept { return inbox_->news; }

  /// Visits all that is new or has changed. Calls `note_work(node, from)` for what this thread may
  /// run from that time on.
  template <class NoteWork>
  void update(NoteWork note_work) {
    if (has_news()) {
      DeferredList told = inbox_->take(false);
      // Without memory the wait ends, and none of these may leak.
      const std::exception_ptr error = capture([&] {
        while (!told.empty()) to_visit_.push_back(receive_from(told));
      });
      while (!told.empty()) receive_from(told);
      if (error) std::rethrow_exception(error);
    }
    while (!to_visit_.empty()) {
      const Ref<Node> node = pop(to_visit_);
      if (!node->target || !visit(*node)) continue;
      if (const TimePoint from = node->target->runnable_from(); from != never)
        note_work(node, from);
    }
  }

  /// Whether the root cannot end before something that is held further down this thread's stack.
  [[nodiscard]] bool is_stuck() {
    if (held_ == 0) return false;
    std::vector<std::pair<Node*, std::size_t>> path;
    const auto enter = [&, search = ++searches_](Node& node) {
      if (std::exchange(node.last_search, search) == search) return;
      node.is_stuck = false;
      if (node.target) path.emplace_back(&node, 0);
    };
    for (enter(*root_); !path.empty();) {
      Node& node = *path.back().first;
      if (const std::size_t next = path.back().second++; next < node.inputs.size()) {
        enter(*node.inputs[next]);
      } else {
        node.is_stuck = node.is_held || has_stuck_inputs(node);
        path.pop_back();
      }
    }
    return root_->is_stuck;
  }

  /// The least that any of its leaves needs from the pool of `worker`. Any thread may ask while the
  /// waiter is stalled.
  [[nodiscard]] Needs needs(const PermitHolder<Sync>& worker) const noexcept {
    // The newest are likely to be leaves, so this seldom goes far.
    Needs least = Needs::an_end;
    for (const Node* one = by_age_.top(); one && least > Needs::no_worker; one = one->links.older) {
      least = (std::min)(least, own_needs(*one, worker));
    }
    return least;
  }

 private:
  /// Outlives the wait, if a future is just then telling it.
  struct Inbox final : RefCounted<Sync> {
    void receive(Node& node) noexcept {
      typename Sync::Lock lock(mutex);
      if (is_closed.read()) {
        lock.unlock();
        return node.release();
      }
      told.write().push(node);
      has_news.store(true);
      lock.unlock();
      news.notify();
    }

    DeferredList take(bool closes) noexcept {
      const typename Sync::Lock lock(mutex);
      is_closed.write() = closes;
      has_news.store(false);
      return std::exchange(told.write(), {});
    }

    typename Sync::template Atomic<bool> has_news{false};  // written under mutex
    EventCount<Sync> news;
    typename Sync::Mutex mutex;  // guards the next two
    typename Sync::template Guarded<DeferredList> told;
    typename Sync::template Guarded<bool> is_closed;
  };

  static Ref<Node> pop(std::vector<Ref<Node>>& stack) noexcept {
    Ref<Node> top = std::move(stack.back());
    stack.pop_back();
    return top;
  }

  /// Takes over the share that its target had.
  static Ref<Node> receive_from(DeferredList& told) noexcept {
    Ref<Node> node(static_cast<Node*>(told.pop()));
    node->is_observing = false;
    return node;
  }

  Ref<Node> node_for(Ref<Waitable<Sync>> target) {
    if (const auto known = nodes_.find(target.get()); known != nodes_.end()) return known->second;
    Ref<Node> node(new Node(std::move(target), inbox_));
    nodes_.emplace(node->target.get(), node);
    by_age_.push(*node);
    to_visit_.push_back(node);
    return node;
  }

  /// Observes it, and only then reads it. False if it is over.
  bool visit(Node& node) {
    Waitable<Sync>& target = *node.target;
    const bool is_root = &node == root_.get();
    bool is_over = !is_root && target.is_over();
    if (!is_over && !std::exchange(node.is_observing, true)) {
      node.retain();
      is_over = target.follow(node) && !is_root;
    }
    if (is_over) {
      remove(node);
      return false;
    }
    if (!node.is_held && target.is_held_here()) {
      node.is_held = true;
      ++held_;
    }
    if (const Inputs<Sync>* inputs = target.inputs()) {
      const std::size_t before = to_visit_.size();
      for (Ref<Waitable<Sync>>& source : inputs->since(node.inputs_known)) {
        add_input(node, node_for(std::move(source)));
      }
      std::reverse(to_visit_.begin() + static_cast<std::ptrdiff_t>(before), to_visit_.end());
    }
    return true;
  }

  void add_input(Node& node, const Ref<Node>& input) {
    const bool needs_each = node.join() != Join::any;
    if (needs_each && node.inputs.size() == node.inputs.capacity()) {
      std::erase_if(node.inputs, [](const Ref<Node>& one) { return !one->target; });
      node.inputs.reserve(2 * node.inputs.size() + 1);
    }
    node.inputs.push_back(input);
    const bool is_new = input->dependents++ == 0;
    if (!node.is_needed || !needs_each || input->is_needed) return;
    is_new ? void(input->is_needed = true) : promote(input);
  }

  /// What was only a last resort has turned out to be needed.
  CTLPOOL_RARE void promote(const Ref<Node>& first) {
    for (std::vector<Ref<Node>> left{first}; !left.empty();) {
      const Ref<Node> node = pop(left);
      if (!node->target || std::exchange(node->is_needed, true)) continue;
      to_visit_.push_back(node);
      if (node->join() != Join::any)
        left.insert(left.end(), node->inputs.begin(), node->inputs.end());
    }
  }

  /// With all that only it was waiting for.
  void remove(Node& first) {
    std::vector<Ref<Node>> left;
    for (Ref<Node> node = Ref<Node>::to(first);; node = pop(left)) {
      held_ -= node->is_held ? 1 : 0;
      for (const Ref<Node>& input : forget(*node)) {
        if (input->target && --input->dependents == 0) left.push_back(input);
      }
      if (left.empty()) return;
    }
  }

  /// Returns its inputs. The caller keeps it alive.
  std::vector<Ref<Node>> forget(Node& node) noexcept {
    nodes_.erase(node.target.get());
    by_age_.remove(node);
    if (node.is_observing && node.target->unlink(node)) node.release();
    node.target = {};
    return std::move(node.inputs);
  }

  /// A group that is nested in the root need not be waited for by its maker.
  bool has_stuck_inputs(const Node& node) const noexcept {
    const auto is_stuck = [](const Ref<Node>& input) { return input->is_stuck; };
    const auto& all = node.inputs;
    if (node.join() == Join::any)
      return !all.empty() && std::all_of(all.begin(), all.end(), is_stuck);
    const bool is_nested = node.join() == Join::group && &node != root_.get();
    return !is_nested && std::any_of(all.begin(), all.end(), is_stuck);
  }

  /// Needs::an_end, which is the most, for one that only waits for its inputs.
  static Needs own_needs(const Node& node, const PermitHolder<Sync>& worker) noexcept {
    const auto is_pending = [](const Ref<Node>& input) { return static_cast<bool>(input->target); };
    const auto& all = node.inputs;
    const bool only_waits =
        node.join() == Join::any
            ? !all.empty() && std::all_of(all.begin(), all.end(), is_pending)
            : node.join() == Join::all && std::any_of(all.rbegin(), all.rend(), is_pending);
    return only_waits && !node.target->is_over() ? Needs::an_end : needs_of(*node.target, worker);
  }

  const Ref<Inbox> inbox_{new Inbox};
  std::unordered_map<const Waitable<Sync>*, Ref<Node>> nodes_;
  IntrusiveStack<Node, &Node::links> by_age_;  // the same nodes
  std::vector<Ref<Node>> to_visit_;
  const Ref<Node> root_;
  std::size_t held_ = 0;
  std::uint64_t searches_ = 0;
};

}  // namespace ctlpool::detail
