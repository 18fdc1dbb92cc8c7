// SPDX-License-Identifier: MIT
// The order behind the priority and delay queues: lowest rank first, and FIFO among equals.
// Unlike std::priority_queue it can remove any node in logarithmic time. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "../core/os/compiler.hpp"
#include "concept.hpp"

namespace ctlpool::detail {

struct HeapNode {
  static constexpr std::size_t nowhere = SIZE_MAX;
  std::size_t position = nowhere;
  HeapNode* next = nullptr;  // for lists of nodes that are out of the heap
};

template <class Sync>
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { free_entries(); }

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::uint64_t pushed() const noexcept { return pushed_; }
  [[nodiscard]] HeapNode& top() const noexcept { return *entries_[0].node; }
  [[nodiscard]] std::int64_t top_rank() const noexcept { return entries_[0].rank; }
  [[nodiscard]] std::uint64_t top_arrival() const noexcept { return entries_[0].arrival; }

  [[nodiscard]] bool has_passed_burst() const noexcept {
    return was_huge_ && capacity_ <= kept_entries;
  }
  void forget_burst() noexcept { was_huge_ = false; }

  /// Throws std::bad_alloc, having changed nothing, if there is no memory for the next push.
  void reserve_one() {
    if (size_ == capacity_ && !resize(2 * size_ + 4)) out_of_memory<Sync>();
  }

  void push(std::int64_t rank, HeapNode& node) {
    reserve_one();
    sift(size_++, {rank, pushed_++, &node});
  }

  CTLPOOL_NOINLINE void remove(HeapNode& node) noexcept {
    const Entry last = entries_[--size_];
    if (last.node != &node) sift(node.position, last);
    node.position = HeapNode::nowhere;
    if (capacity_ > kept_entries && size_ < capacity_ / 4) resize(capacity_ / 2);
  }

  /// Removes the nodes for which `matches(node, rank)` holds, and returns them as a list.
  template <class Matches>
  [[nodiscard]] HeapNode* remove_if(Matches matches) noexcept {
    HeapNode* removed = nullptr;
    for (const Entry* entry = entries_; entry != entries_ + size_; ++entry) {
      if (matches(*entry->node, entry->rank))
        entry->node->next = std::exchange(removed, entry->node);
    }
    for (HeapNode* node = removed; node != nullptr; node = node->next) remove(*node);
    return removed;
  }

 private:
  struct Entry {
    std::int64_t rank;
    std::uint64_t arrival;
    HeapNode* node;

    [[nodiscard]] bool is_before(const Entry& other) const noexcept {
      return rank != other.rank ? rank < other.rank : arrival < other.arrival;
    }
  };

  static constexpr std::size_t kept_entries = 16384;
  static constexpr std::size_t mapped_entries = 4096;  // so many take a block, not heap memory
  static constexpr std::size_t arity = 8;              // in a large heap each level is a cache miss

  static std::size_t parent(std::size_t position) noexcept { return (position - 1) / arity; }

  /// Of the siblings that start at `eldest`, the one that goes first.
  [[nodiscard]] std::size_t first_among(std::size_t eldest) const noexcept {
    std::size_t first = eldest;
    for (std::size_t other = eldest + 1; other < eldest + arity && other < size_; ++other) {
      if (entries_[other].is_before(entries_[first])) first = other;
    }
    return first;
  }

  /// Puts `entry` where it belongs, starting from the vacant position `hole`.
  CTLPOOL_NOINLINE void sift(std::size_t hole, const Entry entry) noexcept {
    for (; hole != 0 && entry.is_before(entries_[parent(hole)]); hole = parent(hole)) {
      place(hole, entries_[parent(hole)]);
    }
    while (arity * hole + 1 < size_) {
      const std::size_t child = first_among(arity * hole + 1);
      if (!entries_[child].is_before(entry)) break;
      place(std::exchange(hole, child), entries_[child]);
    }
    place(hole, entry);
  }

  void place(std::size_t position, const Entry& entry) noexcept {
    entries_[position] = entry;
    entry.node->position = position;
  }

  CTLPOOL_RARE bool resize(std::size_t capacity) noexcept {
    Entry* room = capacity < mapped_entries
                      ? new (std::nothrow) Entry[capacity]
                      : static_cast<Entry*>(Sync::allocate_block(capacity * sizeof(Entry)));
    if (room == nullptr) return false;
    for (std::size_t at = 0; at < size_; ++at) room[at] = entries_[at];
    free_entries();
    entries_ = room;
    capacity_ = capacity;
    was_huge_ = was_huge_ || capacity > 4 * kept_entries;
    return true;
  }

  void free_entries() noexcept {
    if (capacity_ < mapped_entries) {
      delete[] entries_;
    } else {
      Sync::free_block(entries_, capacity_ * sizeof(Entry));
    }
  }

  // Not a std::vector, which would add a tenth to the compile time of every file that has a pool.
  Entry* entries_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::uint64_t pushed_ = 0;
  bool was_huge_ = false;
};

/// A heap that can be closed, behind a mutex: what the priority and delay queues have in common.
template <class Sync>
class LockedHeap {
 public:
  struct Cursor {};

  /// The queue's own memory shrinks as it empties. But its timers and futures were on the heap, and
  /// were freed in another order than they were made, after which a heap keeps nearly all.
  [[nodiscard]] bool has_surplus() const noexcept {
    const Lock lock(mutex_);
    return heap_.read().has_passed_burst();
  }

  CTLPOOL_RARE void trim() noexcept {
    Lock lock(mutex_);
    heap_.write().forget_burst();
    lock.unlock();
    Sync::trim_heap();
  }

  void close() noexcept {
    const Lock lock(mutex_);
    is_closed_.write() = true;
  }

  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  [[nodiscard]] bool is_drained() const noexcept {
    const Lock lock(mutex_);
    return is_closed_.read() && heap_.read().empty();
  }

  [[nodiscard]] CTLPOOL_NOINLINE std::size_t size() const noexcept {
    const Lock lock(mutex_);
    return heap_.read().size();
  }

  [[nodiscard]] std::uint64_t accepted() const noexcept {
    const Lock lock(mutex_);
    return heap_.read().pushed();
  }

  [[nodiscard]] static constexpr std::uint64_t capacity() noexcept { return no_bound; }
  [[nodiscard]] static constexpr bool is_bounded() noexcept { return false; }

 protected:
  using Lock = typename Sync::Lock;

  mutable typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Heap<Sync>> heap_;  // guarded by mutex_
  typename Sync::template Guarded<bool> is_closed_;   // guarded by mutex_
};

}  // namespace ctlpool::detail
