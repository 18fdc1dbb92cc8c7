// SPDX-License-Identifier: MIT
// The order behind the priority and delay queues: lowest rank first, and FIFO among equals.
// Unlike std::priority_queue it can remove any node in logarithmic time. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "concept.hpp"

namespace ctlpool::detail {

struct HeapNode {
  static constexpr std::size_t nowhere = SIZE_MAX;
  std::size_t position = nowhere;
  HeapNode* next = nullptr;  // for lists of nodes that are out of the heap
};

class Heap {
 public:
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] std::uint64_t pushed() const noexcept { return pushed_; }
  [[nodiscard]] HeapNode& top() const noexcept { return *entries_.front().node; }
  [[nodiscard]] std::int64_t top_rank() const noexcept { return entries_.front().rank; }

  /// If it throws, nothing has changed.
  void push(std::int64_t rank, HeapNode& node) {
    entries_.push_back({rank, pushed_, &node});
    ++pushed_;
    sift(entries_.size() - 1, entries_.back());
  }

  void remove(HeapNode& node) noexcept {
    const Entry last = entries_.back();
    entries_.pop_back();
    if (last.node != &node) sift(node.position, last);
    node.position = HeapNode::nowhere;
    if (entries_.capacity() > kept_entries && entries_.size() < entries_.capacity() / 4) {
      entries_.shrink_to_fit();
    }
  }

  /// Removes the nodes for which `matches(node, rank)` holds, and returns them as a list.
  template <class Matches>
  [[nodiscard]] HeapNode* remove_if(Matches matches) noexcept {
    HeapNode* removed = nullptr;
    for (const Entry& entry : entries_) {
      if (!matches(*entry.node, entry.rank)) continue;
      entry.node->next = removed;
      removed = entry.node;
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

  /// Puts `entry` where it belongs, starting from the vacant position `hole`.
  [[gnu::noinline]] void sift(std::size_t hole, const Entry entry) noexcept {
    for (; hole != 0 && entry.is_before(entries_[(hole - 1) / 2]); hole = (hole - 1) / 2) {
      place(hole, entries_[(hole - 1) / 2]);
    }
    for (std::size_t child = 2 * hole + 1; child < size(); child = 2 * hole + 1) {
      if (child + 1 < size() && entries_[child + 1].is_before(entries_[child])) ++child;
      if (!entries_[child].is_before(entry)) break;
      place(hole, entries_[child]);
      hole = child;
    }
    place(hole, entry);
  }

  void place(std::size_t position, const Entry& entry) noexcept {
    entries_[position] = entry;
    entry.node->position = position;
  }

  std::vector<Entry> entries_;
  std::uint64_t pushed_ = 0;
};

/// A heap that can be closed, behind a mutex: what the priority and delay queues have in common.
template <class Sync>
class LockedHeap {
 public:
  struct Cursor {};
  void trim(Cursor& /*cursor*/) noexcept {}  // a heap shrinks as it empties

  void close() noexcept {
    const Lock lock(mutex_);
    is_closed_.write() = true;
  }

  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  [[nodiscard]] bool is_drained() const noexcept {
    const Lock lock(mutex_);
    return is_closed_.read() && heap_.read().empty();
  }

  [[nodiscard, gnu::noinline]] std::size_t size() const noexcept {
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
  typename Sync::template Guarded<Heap> heap_;       // guarded by mutex_
  typename Sync::template Guarded<bool> is_closed_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
