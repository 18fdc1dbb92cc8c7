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

namespace ctlpool::detail {

template <class Sync, class T>
class PriorityQueue : public LockedHeap<Sync> {
  struct Node : HeapNode {
    Cell<Sync, T> cell;
  };

 public:
  using Offer = detail::Offer;
  static constexpr bool has_delays = false;
  using Cursor = typename LockedHeap<Sync>::Cursor;

  class Claim {
   public:
    Claim() noexcept = default;
    Claim(PriorityQueue& queue, Node& node) noexcept : queue_(&queue), node_(&node) {}

    explicit operator bool() const noexcept { return node_ != nullptr; }

    void take(T& into) noexcept {
      node_->cell.take(into);
      queue_->recycle(node_);
    }

   private:
    PriorityQueue* queue_ = nullptr;
    Node* node_ = nullptr;
  };

  PriorityQueue() = default;
  PriorityQueue(const PriorityQueue&) = delete;
  PriorityQueue& operator=(const PriorityQueue&) = delete;

  ~PriorityQueue() {
    HeapNode* queued = this->heap_.write().remove_if([](HeapNode&, std::int64_t) { return true; });
    for (HeapNode* node : {queued, spares_.read().first}) {
      while (node != nullptr) delete static_cast<Node*>(std::exchange(node, node->next));
    }
  }

  /// Throws std::bad_alloc, having changed nothing, if memory runs out.
  template <class Fill>
  Offer offer(int priority, const Fill& fill) {
    Node* node = push(priority);
    if (node == nullptr) return Offer::closed;
    node->cell.fill(fill);
    return Offer::accepted;
  }

  [[nodiscard]] Claim claim(Cursor& /*cursor*/) noexcept { return evict(); }

  [[nodiscard, gnu::noinline]] Claim evict() noexcept {
    const Lock lock(this->mutex_);
    Heap& heap = this->heap_.write();
    if (heap.empty()) return {};
    auto& node = static_cast<Node&>(heap.top());
    heap.remove(node);
    return {*this, node};
  }

  /// Destroys the items for which `is_spent` holds, and returns how many.
  template <class IsSpent>
  [[gnu::cold, gnu::noinline]] std::size_t purge(IsSpent is_spent) noexcept {
    Lock lock(this->mutex_);
    HeapNode* spent = this->heap_.write().remove_if([&](HeapNode& node, std::int64_t) {
      Cell<Sync, T>& cell = static_cast<Node&>(node).cell;
      return cell.is_full() && is_spent(cell.item());
    });
    lock.unlock();
    std::size_t count = 0;
    for (; spent != nullptr; ++count) {
      T item;
      Claim(*this, static_cast<Node&>(*std::exchange(spent, spent->next))).take(item);
    }
    return count;
  }

  [[nodiscard]] std::optional<TimePoint> next_due() const noexcept {
    return this->empty() ? std::nullopt : std::optional(due_now);
  }

 private:
  using Lock = typename Sync::Lock;

  struct Spares {
    HeapNode* first = nullptr;
    std::size_t count = 0;
  };

  /// Queues a vacant node, or returns null if the queue is closed.
  [[gnu::noinline]] Node* push(int priority) {
    const Lock lock(this->mutex_);
    if (this->is_closed_.read()) return nullptr;
    Spares& spares = spares_.write();
    if (spares.first == nullptr) spares = {new Node, 1};
    auto& node = static_cast<Node&>(*spares.first);
    this->heap_.write().push(-std::int64_t{priority}, node);
    spares = {node.next, spares.count - 1};
    return &node;
  }

  [[gnu::noinline]] void recycle(Node* node) noexcept {
    node->cell.reset();
    Lock lock(this->mutex_);
    Spares& spares = spares_.write();
    if (spares.count == Sync::spare_blocks * Sync::block_cells) {
      lock.unlock();
      delete node;
      return;
    }
    node->next = spares.first;
    spares = {node, spares.count + 1};
  }

  typename Sync::template Guarded<Spares> spares_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
