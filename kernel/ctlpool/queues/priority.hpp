// SPDX-License-Identifier: MIT
// Higher priority first, FIFO among equals. The heap orders pointers to
// cells, so an item moves once on the way in and once on the way out, both outside the lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "../core/os/compiler.hpp"
#include "cell.hpp"
#include "concept.hpp"
#include "heap.hpp"
#include "husks.hpp"
#include "slabs.hpp"

namespace ctlpool::detail {

template <class Sync, class T>
class PriorityQueue : public LockedHeap<Sync> {
  struct Entry : HeapNode {
    Cell<Sync, T> cell;
    StackLinks<Entry> arrival;
  };
  using Nodes = Slabs<Sync, Entry>;
  using Node = typename Nodes::Node;

 public:
  class Claim {
   public:
    Claim() noexcept = default;
    Claim(PriorityQueue& queue, Node& node) noexcept : queue_(&queue), node_(&node) {}

    explicit operator bool() const noexcept { return node_ != nullptr; }

    void take(T& into) noexcept {
      node_->cell.take(into);
      queue_->recycle(*node_);
    }

   private:
    PriorityQueue* queue_ = nullptr;
    Node* node_ = nullptr;
  };

  explicit PriorityQueue(std::uint64_t capacity) : capacity_(capacity) {}
  PriorityQueue(const PriorityQueue&) = delete;
  PriorityQueue& operator=(const PriorityQueue&) = delete;
  ~PriorityQueue() {
    destroy(this->heap_.write().remove_if([](HeapNode&, std::int64_t) { return true; }));
  }

  /// Throws std::bad_alloc, having changed nothing, if memory runs out.
  template <class Fill>
  Offer offer(int priority, const Fill& fill) {
    Node* node = nullptr;
    const Offer verdict = push(priority, node);
    if (verdict == Offer::accepted) node->cell.fill(fill);
    return verdict;
  }

  [[nodiscard]] CTLPOOL_NOINLINE Claim evict() noexcept {
    const Lock lock(this->mutex_);
    return this->heap_.read().empty() ? Claim() : remove(this->heap_.read().top());
  }

  [[nodiscard]] Claim evict_oldest() noexcept {
    const Lock lock(this->mutex_);
    Entry* oldest = arrivals_.read().bottom();
    return oldest == nullptr ? Claim() : remove(*oldest);
  }

  [[nodiscard]] bool has_room() const noexcept {
    const Lock lock(this->mutex_);
    return !is_full();
  }

  /// Destroys the husks, which are the items for which `is_spent` holds, and returns how many.
  template <class IsSpent>
  CTLPOOL_RARE std::size_t purge(IsSpent is_spent) noexcept {
    Lock lock(this->mutex_);
    std::size_t count = 0;
    HeapNode* spent = this->heap_.write().remove_if([&](HeapNode& node, std::int64_t) {
      Entry& entry = static_cast<Entry&>(node);
      if (!entry.cell.is_full() || !is_spent(entry.cell.item())) return false;
      forget_arrival(entry);
      ++count;
      return true;
    });
    husks.remove(count);
    lock.unlock();
    destroy(spent);
    return count;
  }

  [[nodiscard]] std::optional<TimePoint> next_due() const noexcept {
    return this->empty() ? std::nullopt : std::optional(due_now);
  }

  /// Than one of priority 0.
  [[nodiscard]] bool has_one_before(std::uint64_t arrival) const noexcept {
    const Lock lock(this->mutex_);
    const Heap<Sync>& heap = this->heap_.read();
    if (heap.empty()) return false;
    return heap.top_rank() != 0 ? heap.top_rank() < 0 : heap.top_arrival() < arrival;
  }

  Husks<Sync> husks;

 private:
  using Lock = typename Sync::Lock;

  [[nodiscard]] bool is_full() const noexcept {
    const std::size_t size = this->heap_.read().size();
    return size >= capacity_ && size >= capacity_ + husks.uncounted_in(capacity_);
  }

  /// If it accepts, `node` is queued and vacant.
  CTLPOOL_NOINLINE Offer push(int priority, Node*& node) {
    const Lock lock(this->mutex_);
    if (this->is_closed_.read()) return Offer::closed;
    if (is_full()) return Offer::full;
    this->heap_.write().reserve_one();
    node = &nodes_.write().take();
    this->heap_.write().push(-std::int64_t{priority}, *node);
    if (capacity_ != no_bound) arrivals_.write().push(*node);
    return Offer::accepted;
  }

  Claim remove(HeapNode& node) noexcept {
    this->heap_.write().remove(node);
    forget_arrival(static_cast<Entry&>(node));
    return {*this, static_cast<Node&>(node)};
  }

  /// Only a bounded queue keeps that order, which costs cache misses.
  void forget_arrival(Entry& entry) noexcept {
    if (capacity_ != no_bound) arrivals_.write().remove(entry);
  }

  CTLPOOL_NOINLINE void recycle(Node& node) noexcept {
    node.cell.reset();
    const Lock lock(this->mutex_);
    nodes_.write().give_back(node);
  }

  CTLPOOL_NOINLINE void destroy(HeapNode* list) noexcept {
    while (list != nullptr) {
      T item;
      Claim(*this, static_cast<Node&>(*std::exchange(list, list->next))).take(item);
    }
  }

  const std::uint64_t capacity_;
  typename Sync::template Guarded<Nodes> nodes_;  // guarded by mutex_, like the next
  typename Sync::template Guarded<IntrusiveStack<Entry, &Entry::arrival>> arrivals_;
};

}  // namespace ctlpool::detail
