// SPDX-License-Identifier: MIT
// One segmented queue for the bounded and the unbounded case.
//
// The tail counts the items ever accepted and the head those ever claimed, so the size is their
// difference and no counter is written by both sides. Each moves by one CAS. The low bit of the
// tail means "closed", which makes "still open?" and "offer" one step. The low bit of the head
// means "held": purge() is rearranging the items, and other consumers wait.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "../core/os/compiler.hpp"
#include "../core/sync.hpp"
#include "block_chain.hpp"
#include "concept.hpp"
#include "husks.hpp"

namespace ctlpool::detail {

template <class Sync, class T>
class FifoQueue {  // each end has a cache line of its own
  using Chain = BlockChain<Sync, T>;
  using Block = typename Chain::Block;

 public:
  using Offer = detail::Offer;
  static constexpr bool has_delays = false;

  /// Spares a consumer from reading the producers' cache line until it has caught up.
  struct Cursor {
    std::uint64_t tail_seen = 0;
  };

  class Claim {
   public:
    Claim() noexcept = default;
    Claim(Chain& chain, Block* block, std::size_t offset) noexcept
        : chain_(&chain), block_(block), offset_(offset) {}

    explicit operator bool() const noexcept { return block_ != nullptr; }

    void take(T& into) noexcept {
      block_->cell[offset_].take(into);
      if (offset_ == Chain::cells - 1) chain_->recycle(block_);
    }

   private:
    Chain* chain_ = nullptr;
    Block* block_ = nullptr;
    std::size_t offset_ = 0;
  };

  explicit FifoQueue(std::uint64_t capacity = no_bound)
      : capacity_((std::min)(capacity, no_bound)) {}
  FifoQueue(const FifoQueue&) = delete;
  FifoQueue& operator=(const FifoQueue&) = delete;
  ~FifoQueue() { chain_.destroy(index(head_.load())); }

  /// Throws std::bad_alloc, having changed nothing, if it needs a block and there is none.
  template <class Fill>
  Offer offer(int /*priority*/, const Fill& fill) {
    for (;; Sync::back_off()) {
      std::uint64_t tail = tail_.load();
      if ((tail & flag) != 0) return verdict(Offer::closed);
      if (is_bounded() && is_full_at(index(tail))) return verdict(Offer::full);
      Block* block = chain_.for_tail(index(tail));
      if (block == nullptr) out_of_memory<Sync>();
      if (tail_.compare_exchange_strong(tail, tail + one)) {
        verdict(Offer::accepted);
        prefetch_ahead(*block, index(tail));
        block->cell[index(tail) % Chain::cells].fill(fill);
        return Offer::accepted;
      }
    }
  }

  [[nodiscard]] Claim claim(Cursor& cursor) noexcept { return claim_as("Poll", cursor); }

  [[nodiscard]] Claim evict() noexcept {
    Cursor cursor;
    return claim_as("Evict", cursor);
  }

  /// Destroys the husks, which are the items for which `is_spent` holds, and returns how many.
  /// Producers go on meanwhile. Destroying a husk must run none of the user's code.
  template <class IsSpent>
  CTLPOOL_RARE std::size_t purge(IsSpent is_spent) noexcept {
    const std::uint64_t first = hold_head();
    const std::uint64_t end = index(tail_.load());

    // The others move towards the tail, which leaves holes at the head.
    std::size_t holes = 0;
    Place from{first == end ? nullptr : chain_.find(first, end - 1), end - 1};
    for (Place to = from; from.index + 1 != first; from.step_back()) {
      if (is_spent(from.item())) {
        from.item() = T();
        ++holes;
        continue;
      }
      if (holes != 0) to.item() = std::move(from.item());
      to.step_back();
    }
    husks.remove(holes);  // first, or the room that they leave would count twice
    for (std::uint64_t at = first; at != first + holes; ++at) {
      Claim hole(chain_, chain_.for_head(at), at % Chain::cells);
      head_.fetch_add(one);
      T nothing;
      hole.take(nothing);
    }
    head_.fetch_sub(flag);
    return holes;
  }

  [[nodiscard]] bool has_surplus() const noexcept { return chain_.has_surplus(); }
  void trim() noexcept { chain_.trim(); }

  /// Waits for a purge to end, during which the queue can seem fuller than it is.
  [[nodiscard]] bool has_room() const noexcept {
    for (unsigned round = 0;; Sync::yield(round++)) {
      const std::uint64_t head = head_.load();
      if ((head & flag) != 0) continue;
      if (index(tail_.load()) < index(head) + capacity_ + husks.uncounted_in(capacity_))
        return true;
      if (head_.load() == head) return false;
    }
  }

  void close() noexcept {
    tail_.fetch_or(flag);
    Sync::step("CloseQueue");
  }

  /// True at its last load.
  [[nodiscard]] bool empty() const noexcept {
    for (std::uint64_t head = index(head_.load());;) {
      const std::uint64_t tail = index(tail_.load());
      if (head == tail) return true;
      head = index(head_.load());
      if (head < tail) return false;
    }
  }

  [[nodiscard]] bool is_drained() const noexcept {
    const std::uint64_t tail = tail_.load();
    return (tail & flag) != 0 && index(head_.load()) == index(tail);
  }

  [[nodiscard]] std::optional<TimePoint> next_due() const noexcept {
    return empty() ? std::nullopt : std::optional(due_now);
  }

  [[nodiscard]] bool has_one_before(std::uint64_t arrival) const noexcept {
    return index(head_.load()) < arrival;
  }

  [[nodiscard]] std::size_t size() const noexcept {
    const std::uint64_t head = index(head_.load());
    return static_cast<std::size_t>((std::min)(index(tail_.load()) - head, capacity_));
  }

  [[nodiscard]] std::uint64_t accepted() const noexcept { return index(tail_.load()); }
  [[nodiscard]] std::uint64_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] bool is_bounded() const noexcept { return capacity_ != no_bound; }

  alignas(Sync::cache_line) Husks<Sync> husks;

 private:
  using End = typename Sync::template Atomic<std::uint64_t>;
  static constexpr std::uint64_t flag = 1;
  static constexpr std::uint64_t one = 2;
  static constexpr std::size_t lookahead = 16;
  static constexpr std::uint64_t index(std::uint64_t end) noexcept { return end / one; }

  struct Place {
    Block* block;
    std::uint64_t index;

    [[nodiscard]] T& item() const noexcept { return block->cell[index % Chain::cells].item(); }
    void step_back() noexcept {
      if (index-- % Chain::cells == 0) block = block->previous;
    }
  };

  /// A cell was last written by the other end's CPU, and each CAS would wait for it to arrive.
  static void prefetch_ahead(const Block& block, std::uint64_t at) noexcept {
    const std::size_t ahead = at % Chain::cells + lookahead;
    if (ahead < Chain::cells) Sync::prefetch(&block.cell[ahead]);
  }

  std::uint64_t hold_head() noexcept {
    for (unsigned round = 0;; Sync::yield(round++)) {
      const std::uint64_t head = head_.fetch_or(flag);
      if ((head & flag) == 0) return index(head);
    }
  }

  Claim claim_as(const char* action, Cursor& cursor) noexcept {
    for (unsigned round = 0;;) {
      std::uint64_t head = head_.load();
      if ((head & flag) != 0) {
        Sync::yield(round++);
        continue;
      }
      if (index(head) >= cursor.tail_seen) cursor.tail_seen = index(tail_.load());
      if (index(head) == cursor.tail_seen) {
        Sync::step(action, false);
        return {};
      }
      Block* block = chain_.for_head(index(head));
      if (head_.compare_exchange_strong(head, head + one)) {
        Sync::step(action, true);
        if (index(head) + lookahead < cursor.tail_seen) prefetch_ahead(*block, index(head));
        return {chain_, block, static_cast<std::size_t>(index(head) % Chain::cells)};
      }
      Sync::back_off();
    }
  }

  /// head_seen_ is relaxed because any value that it ever held is a safe guess: the head only
  /// rises, and "full" is decided on the head itself.
  [[nodiscard]] bool is_full_at(std::uint64_t tail) noexcept {
    if (tail < head_seen_.load(std::memory_order_relaxed) + capacity_) return false;
    const std::uint64_t head = index(head_.load());
    if (tail >= head + capacity_) return tail >= head + capacity_ + husks.uncounted_in(capacity_);
    head_seen_.store(head, std::memory_order_relaxed);
    return false;
  }

  static Offer verdict(Offer offer) noexcept {
    Sync::step("Offer", static_cast<std::uint64_t>(offer));
    return offer;
  }

  alignas(Sync::cache_line) const std::uint64_t capacity_;
  Chain chain_;
  alignas(Sync::cache_line) End tail_{0};
  End head_seen_{0};
  alignas(Sync::cache_line) End head_{0};
};

}  // namespace ctlpool::detail
