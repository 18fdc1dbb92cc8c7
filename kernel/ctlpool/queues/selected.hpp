// SPDX-License-Identifier: MIT
// The queue that a ThreadPool's options choose at run time: FIFO or priority. The hand-off queue
// is the FIFO with capacity 0: it is always full, and admission goes to a sleeping worker instead.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "../core/os/compiler.hpp"
#include "concept.hpp"
#include "fifo.hpp"
#include "priority.hpp"

namespace ctlpool::detail {

template <class Sync, class T>
class SelectedQueue {
  using Fifo = FifoQueue<Sync, T>;
  using Ranked = PriorityQueue<Sync, T>;

 public:
  using Cursor = typename Fifo::Cursor;
  static constexpr bool has_delays = false;

  struct Claim {
    typename Fifo::Claim fifo;
    typename Ranked::Claim ranked;

    explicit operator bool() const noexcept { return fifo || ranked; }
    void take(T& into) noexcept { fifo ? fifo.take(into) : ranked.take(into); }
  };

  SelectedQueue(std::uint64_t capacity, bool by_priority)
      : ranked_(by_priority ? std::make_unique<Ranked>(bound_of(capacity)) : nullptr),
        fifo_(bound_of(capacity)) {}

  template <class Fill>
  Offer offer(int priority, const Fill& fill) {
    return ranked_ ? ranked_->offer(priority, fill) : fifo_.offer(priority, fill);
  }

  [[nodiscard]] Claim claim(Cursor& cursor) noexcept {
    return ranked_ ? Claim{{}, ranked_->evict()} : Claim{fifo_.claim(cursor), {}};
  }

  [[nodiscard]] CTLPOOL_NOINLINE Claim evict() noexcept {
    return ranked_ ? Claim{{}, ranked_->evict()} : Claim{fifo_.evict(), {}};
  }

  /// Requires is_bounded().
  [[nodiscard]] Claim evict_oldest() noexcept {
    return ranked_ ? Claim{{}, ranked_->evict_oldest()} : evict();
  }

  template <class IsSpent>
  std::size_t purge(IsSpent is_spent) noexcept {
    return ranked_ ? ranked_->purge(is_spent) : fifo_.purge(is_spent);
  }

  [[nodiscard]] Husks<Sync>& husks() noexcept { return ranked_ ? ranked_->husks : fifo_.husks; }
  [[nodiscard]] bool has_room() const noexcept {
    return ranked_ ? ranked_->has_room() : fifo_.has_room();
  }

  [[nodiscard]] bool has_surplus() const noexcept {
    return ranked_ ? ranked_->has_surplus() : fifo_.has_surplus();
  }
  void trim() noexcept { ranked_ ? ranked_->trim() : fifo_.trim(); }

  void close() noexcept { ranked_ ? ranked_->close() : fifo_.close(); }

  [[nodiscard]] bool empty() const noexcept { return ranked_ ? ranked_->empty() : fifo_.empty(); }

  [[nodiscard]] bool is_drained() const noexcept {
    return ranked_ ? ranked_->is_drained() : fifo_.is_drained();
  }

  [[nodiscard]] std::optional<TimePoint> next_due() const noexcept {
    return ranked_ ? ranked_->next_due() : fifo_.next_due();
  }

  [[nodiscard]] bool has_one_before(std::uint64_t arrival) const noexcept {
    return ranked_ ? ranked_->has_one_before(arrival) : fifo_.has_one_before(arrival);
  }

  [[nodiscard]] std::size_t size() const noexcept {
    return ranked_ ? static_cast<std::size_t>(std::min<std::uint64_t>(ranked_->size(), capacity()))
                   : fifo_.size();
  }

  [[nodiscard]] std::uint64_t accepted() const noexcept {
    return ranked_ ? ranked_->accepted() : fifo_.accepted();
  }

  [[nodiscard]] std::uint64_t capacity() const noexcept { return fifo_.capacity(); }
  [[nodiscard]] bool is_bounded() const noexcept { return fifo_.is_bounded(); }

 private:
  /// SIZE_MAX means no bound, even where it has only 32 bits.
  static constexpr std::uint64_t bound_of(std::uint64_t capacity) noexcept {
    return capacity >= std::min<std::uint64_t>(SIZE_MAX, no_bound) ? no_bound : capacity;
  }

  const std::unique_ptr<Ranked> ranked_;
  Fifo fifo_;  // holds no memory while unused
};

}  // namespace ctlpool::detail
