// SPDX-License-Identifier: MIT
// Parallel loops, over integers and over ranges.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "loop.hpp"

namespace ctlpool {
namespace detail {

/// The integers from `first` up to `last`, each as its distance from the first.
template <class Index>
struct Interval {
  template <class First, class Last>
  Interval(First from, Last to) noexcept
      : first(static_cast<Index>(from)),
        size(std::cmp_less(+from, +to)
                 ? static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from)
                 : 0) {}

  Index operator[](std::uint64_t at) const noexcept {
    return static_cast<Index>(static_cast<std::uint64_t>(first) + at);
  }

  Index first;
  std::uint64_t size;
};

/// A range's elements by position. Without random access, that takes a pass to list them.
template <class Range>
class Elements {
  using Iterator = decltype(std::begin(std::declval<Range&>()));
  static constexpr bool is_direct =
      std::random_access_iterator<Iterator> &&
      std::sized_sentinel_for<decltype(std::end(std::declval<Range&>())), Iterator>;
  static_assert(std::forward_iterator<Iterator>,
                "a parallel loop needs a range that can be reread");

  std::conditional_t<is_direct, Iterator, std::vector<Iterator>> start_{};

 public:
  explicit Elements(Range& range) {
    if constexpr (is_direct) {
      start_ = std::begin(range);
      size = static_cast<std::uint64_t>(std::end(range) - start_);
    } else {
      for (auto one = std::begin(range); one != std::end(range); ++one) start_.push_back(one);
      size = start_.size();
    }
  }

  decltype(auto) operator[](std::uint64_t at) const {
    if constexpr (is_direct) {
      return *(start_ + static_cast<std::iter_difference_t<Iterator>>(at));
    } else {
      return *start_[static_cast<std::size_t>(at)];
    }
  }

  std::uint64_t size = 0;
};

template <class Sync, class Items, class F>
void for_each_in(BasicThreadPool<Sync>& pool, const Items& items, F& body) {
  Loop<Sync>(pool).run(items.size, [&](std::uint64_t first, std::uint64_t last) {
    for (; first != last; ++first) body(items[first]);
  });
}

/// The grouping depends only on the size, so a sum of floats is the same on every run.
template <class Sync, class Items, class T, class Map, class Combine>
T reduce_in(BasicThreadPool<Sync>& pool, const Items& items, T total, Map& map, Combine& combine) {
  const Shares shares(items.size, 256);
  std::vector<std::optional<T>> partials(static_cast<std::size_t>(shares.count));
  Loop<Sync>(pool).run(shares.count, [&](std::uint64_t share, std::uint64_t end) {
    for (; share != end; ++share) {
      std::uint64_t at = shares.start(share);
      T partial = map(items[at]);
      for (const std::uint64_t last = shares.start(share + 1); ++at != last;) {
        partial = combine(std::move(partial), map(items[at]));
      }
      partials[static_cast<std::size_t>(share)] = std::move(partial);
    }
  });
  for (std::optional<T>& partial : partials) total = combine(std::move(total), std::move(*partial));
  return total;
}

}  // namespace detail

/// Calls `body(i)` for each i from `first` up to `last`, on this thread and on the pool's workers.
/// The first exception ends the loop, and comes out of this call once no iteration is running.
template <class Sync, std::integral First, std::integral Last, class F>
void parallel_for(BasicThreadPool<Sync>& pool, First first, Last last, F&& body) {
  detail::for_each_in(pool, detail::Interval<std::common_type_t<First, Last>>(first, last), body);
}

/// The same with `body(element)`.
template <class Sync, class Range, class F>
void parallel_for(BasicThreadPool<Sync>& pool, Range&& range, F&& body) {
  detail::for_each_in(pool, detail::Elements(range), body);
}

/// `initial` and each `map(i)`, in that order, joined by `combine`, which must be associative.
template <class Sync, std::integral First, std::integral Last, class T, class Map, class Combine>
[[nodiscard]] T parallel_reduce(BasicThreadPool<Sync>& pool, First first, Last last, T initial,
                                Map&& map, Combine&& combine) {
  const detail::Interval<std::common_type_t<First, Last>> interval(first, last);
  return detail::reduce_in(pool, interval, std::move(initial), map, combine);
}

/// The same with `map(element)`.
template <class Sync, class Range, class T, class Map, class Combine>
[[nodiscard]] T parallel_reduce(BasicThreadPool<Sync>& pool, Range&& range, T initial, Map&& map,
                                Combine&& combine) {
  return detail::reduce_in(pool, detail::Elements(range), std::move(initial), map, combine);
}

}  // namespace ctlpool
