// SPDX-License-Identifier: MIT
// A list beside a pool's queue, for the library's own work that nobody could be told to try again:
// a continuation, a coroutine, a group's task, an Asio handler. It has no bound, takes none of the
// queue's room, and no policy discards from it. To the workers the two are one queue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "../base/intrusive_stack.hpp"
#include "../core/os/compiler.hpp"
#include "concept.hpp"

namespace ctlpool::detail {

/// Its item owns it, so listing it allocates nothing and cannot fail.
template <class T>
struct OverflowEntry {
  T item;
  StackLinks<OverflowEntry> links;  // guarded by the list's mutex, like the next two
  std::uint64_t arrival = 0;        // how many the queue had accepted by then
  bool is_listed = false;
};

template <class Sync, class Queue, class T>
class WithOverflow : public Queue {
  using Entry = OverflowEntry<T>;
  using Lock = typename Sync::Lock;

 public:
  using Queue::Queue;

  struct Claim {
    typename Queue::Claim queued;
    Entry* listed = nullptr;

    explicit operator bool() const noexcept { return queued || listed != nullptr; }
    void take(T& into) noexcept {
      queued ? queued.take(into) : void(into = std::move(listed->item));
    }
  };

  /// The size rises before `is_open()` reads the pool's state, and a shutdown raises that before it
  /// reads the size. So it waits for each entry that is accepted; after a refusal it may have
  /// waited in vain, and the caller must try to terminate.
  template <class IsOpen>
  [[nodiscard]] bool offer_overflow(Entry& entry, IsOpen is_open) noexcept {
    const Lock lock(list_mutex_);
    size_.store(list_.read().size() + 1);
    if (!is_open()) {
      size_.store(list_.read().size());
      return false;
    }
    entry.arrival = Queue::accepted();
    entry.is_listed = true;
    list_.write().push(entry);
    ++accepted_.write();
    return true;
  }

  /// Whether it was listed. If so, its item is now the caller's.
  [[nodiscard]] bool withdraw(Entry& entry) noexcept {
    if (overflow_size() == 0) return false;
    const Lock lock(list_mutex_);
    return entry.is_listed && unlist(entry) != nullptr;
  }

  /// In the order of arrival, so that neither starves the other.
  [[nodiscard]] Claim claim(typename Queue::Cursor& cursor) noexcept {
    return either([&] { return Queue::claim(cursor); });
  }
  [[nodiscard]] Claim evict() noexcept {
    return either([&] { return Queue::evict(); });
  }

  [[nodiscard]] bool empty() const noexcept { return overflow_size() == 0 && Queue::empty(); }
  [[nodiscard]] bool is_drained() const noexcept {
    return Queue::is_drained() && overflow_size() == 0;
  }
  [[nodiscard]] std::optional<TimePoint> next_due() const noexcept {
    return overflow_size() != 0 ? due_now : Queue::next_due();
  }

  [[nodiscard]] std::size_t overflow_size() const noexcept { return size_.load(); }
  [[nodiscard]] std::size_t size() const noexcept { return overflow_size() + Queue::size(); }
  [[nodiscard]] std::uint64_t remaining() const noexcept {
    return Queue::capacity() - Queue::size();
  }
  [[nodiscard]] std::uint64_t accepted() const noexcept {
    const Lock lock(list_mutex_);
    return accepted_.read() + Queue::accepted();
  }

 private:
  template <class FromQueue>
  Claim either(FromQueue from_queue) noexcept {
    const bool has_overflow = overflow_size() != 0;
    if (has_overflow) [[unlikely]] {
      if (Entry* entry = take_oldest(true)) return {typename Queue::Claim(), entry};
    }
    Claim claim{from_queue()};
    if (has_overflow && !claim) claim.listed = take_oldest(false);
    return claim;
  }

  CTLPOOL_NOINLINE Entry* take_oldest(bool only_in_turn) noexcept {
    const Lock lock(list_mutex_);
    Entry* oldest = list_.read().bottom();
    if (oldest == nullptr || (only_in_turn && Queue::has_one_before(oldest->arrival))) {
      return nullptr;
    }
    return unlist(*oldest);
  }

  Entry* unlist(Entry& entry) noexcept {
    entry.is_listed = false;
    list_.write().remove(entry);
    size_.store(list_.read().size());
    return &entry;
  }

  // Every worker reads the size for every task.
  alignas(Sync::cache_line) typename Sync::template Atomic<std::size_t> size_{0};
  mutable typename Sync::Mutex list_mutex_;  // guards the next two, and writes of size_
  typename Sync::template Guarded<IntrusiveStack<Entry, &Entry::links>> list_;
  typename Sync::template Guarded<std::uint64_t> accepted_;
};

}  // namespace ctlpool::detail
