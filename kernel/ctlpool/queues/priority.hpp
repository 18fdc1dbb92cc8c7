// SPDX-License-Identifier: MIT
// An unbounded queue: higher priority first, FIFO among equals. The heap orders pointers to
// cells, so an item moves once on the way in and once on the way out, both outside the lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "cell.hpp"
#include "concept.hpp"
#include "heap.hpp"
#include "husks.hpp"
#include "slabs.hpp"

namespace ctlpool::detail {

template <class Sync, class T>
class PriorityQueue : public LockedHeap<Sync> {
  using Nodes = Slabs<Sync, Cell<Sync, T>>;
  using Node = typename Nodes::Node;

 public:
  class Claim {
   public:
    Claim() noexcept = default;
    Claim(PriorityQueue& queue, Node& node) noexcept : queue_(&queue), node_(&node) {}

    explicit operator bool() const noexcept { return node_ != nullptr; }

    void take(T& into) noexcept {
      node_->payload.take(into);
      queue_->recycle(*node_);
    }

   private:
    PriorityQueue* queue_ = nullptr;
    Node* node_ = nullptr;
  };

  PriorityQueue() = default;
  PriorityQueue(const PriorityQueue&) = delete;
  PriorityQueue& operator=(const PriorityQueue&) = delete;
  ~PriorityQueue() {
    destroy(this->heap_.write().remove_if([](HeapNode&, std::int64_t) { return true; }));
  }

  /// Throws std::bad_alloc, having changed nothing, if memory runs out.
  template <class Fill>
  Offer offer(int priority, const Fill& fill) {
    Node* node = push(priority);
    if (node == nullptr) return Offer::closed;
    node->payload.fill(fill);
    return Offer::accepted;
  }

  [[nodiscard, gnu::noinline]] Claim evict() noexcept {
    const Lock lock(this->mutex_);
    Heap<Sync>& heap = this->heap_.write();
    if (heap.empty()) return {};
    auto& node = static_cast<Node&>(heap.top());
    heap.remove(node);
    return {*this, node};
  }

  /// Destroys the husks, which are the items for which `is_spent` holds, and returns how many.
  template <class IsSpent>
  [[gnu::cold, gnu::noinline]] std::size_t purge(IsSpent is_spent) noexcept {
    Lock lock(this->mutex_);
    HeapNode* spent = this->heap_.write().remove_if([&](HeapNode& node, std::int64_t) {
      Cell<Sync, T>& cell = static_cast<Node&>(node).payload;
      return cell.is_full() && is_spent(cell.item());
    });
    lock.unlock();
    const std::size_t count = destroy(spent);
    husks.remove(count);
    return count;
  }

  [[nodiscard]] std::optional<TimePoint> next_due() const noexcept {
    return this->empty() ? std::nullopt : std::optional(due_now);
  }

  Husks<Sync> husks;

 private:
  using Lock = typename Sync::Lock;

  /// Queues a vacant node, or returns null if the queue is closed.
  [[gnu::noinline]] Node* push(int priority) {
    const Lock lock(this->mutex_);
    if (this->is_closed_.read()) return nullptr;
    this->heap_.write().reserve_one();
    Node& node = nodes_.write().take();
    this->heap_.write().push(-std::int64_t{priority}, node);
    return &node;
  }

  [[gnu::noinline]] void recycle(Node& node) noexcept {
    node.payload.reset();
    const Lock lock(this->mutex_);
    nodes_.write().give_back(node);
  }

  [[gnu::noinline]] std::size_t destroy(HeapNode* list) noexcept {
    std::size_t count = 0;
    for (; list != nullptr; ++count) {
      T item;
      Claim(*this, static_cast<Node&>(*std::exchange(list, list->next))).take(item);
    }
    return count;
  }

  typename Sync::template Guarded<Nodes> nodes_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
