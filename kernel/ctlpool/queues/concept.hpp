// SPDX-License-Identifier: MIT
// What a pool needs of its queue.
//
// Moving an item runs the user's code, so no queue does it under a lock. Each way in or out has
// two halves: winning a place, which is the atomic step, and then the move.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <optional>

#include "../core/os/compiler.hpp"
#include "../core/sync.hpp"

namespace ctlpool::detail {

/// The result of `offer(rank, fill)`, which calls `fill(slot)` only if it accepts.
enum class Offer : std::uint8_t {
  accepted,
  full,
  closed,
  accepted_behind,  ///< Accepted, but due no sooner than another, so nobody needs waking.
};

/// The capacity of an unbounded queue. No index ever gets this far.
inline constexpr std::uint64_t no_bound = std::uint64_t{1} << 62U;

/// What next_due() gives for an item with no delay.
inline constexpr TimePoint due_now = (TimePoint::min)();

template <class Sync>
[[noreturn]] CTLPOOL_RARE void out_of_memory() {
#if CTLPOOL_EXCEPTIONS
  throw std::bad_alloc();
#else
  Sync::check(false, "out of memory for the queue");
  std::abort();
#endif
}

template <class T>
class Timer;

// clang-format off

/// A queue of tasks that are due at once. One that is cancelled stays behind as a husk.
template <class Q, class T>
concept TakesTasks = requires(Q& queue, int priority, void (*fill)(T&), bool (*is_spent)(T&), T& item) {
  { queue.offer(priority, fill) } -> std::same_as<Offer>;
  queue.husks().add();
  // Destroys the husks, keeps the others in order, and returns how many went.
  { queue.purge(is_spent) } -> std::same_as<std::size_t>;
  // Like evict(), for the one that has waited longest.
  queue.evict_oldest().take(item);
  // Whether an offer would now find room.
  { queue.has_room() } -> std::same_as<bool>;
};

/// A queue of timers. One that is cancelled is removed.
template <class Q, class T>
concept TakesTimers = requires(Q& queue, TimePoint due, Timer<T>& timer, T& item) {
  { queue.offer(due, timer) } -> std::same_as<Offer>;
  { queue.offer_again(due, timer) } -> std::same_as<Offer>;
  queue.remove(timer).take(item);
};

template <class Q, class T>
concept TaskQueue = ((Q::has_delays && TakesTimers<Q, T>) || (!Q::has_delays && TakesTasks<Q, T>)) &&
    requires(Q& queue, typename Q::Cursor& cursor, T& item) {
  // Wins the next item that is due, or converts to false. The cursor is one consumer's own.
  queue.claim(cursor).take(item);
  // The same for the first item, due or not.
  queue.evict().take(item);

  // Whether it holds the memory of a burst; and gives that back.
  { queue.has_surplus() } -> std::same_as<bool>;
  queue.trim();
  // Refuses every later offer.
  queue.close();

  // These three are true at one instant of the call, never a guess, and order like seq_cst loads.
  { queue.empty() } -> std::same_as<bool>;
  { queue.is_drained() } -> std::same_as<bool>;  // closed and empty
  { queue.next_due() } -> std::same_as<std::optional<TimePoint>>;

  // Whether its next item goes before one that came when it had accepted so many. A hint.
  { queue.has_one_before(std::uint64_t{}) } -> std::same_as<bool>;

  // Exact at rest, and otherwise never too small.
  { queue.size() } -> std::same_as<std::size_t>;
  { queue.accepted() } -> std::same_as<std::uint64_t>;
  { queue.capacity() } -> std::same_as<std::uint64_t>;
  { queue.is_bounded() } -> std::same_as<bool>;
};
// clang-format on

}  // namespace ctlpool::detail
