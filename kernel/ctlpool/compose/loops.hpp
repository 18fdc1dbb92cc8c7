// SPDX-License-Identifier: MIT
// Parallel loops, over integers and over ranges.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "loop.hpp"
#include "partial_results.hpp"

namespace ctlpool {
namespace detail {

/// The integers from `first` up to `last`, each as its distance from the first.
template <class Index>
struct Interval {
  template <class First, class Last>
  Interval(First from, Last to)
      : first(static_cast<Index>(from)),
        size(std::cmp_less(+from, +to)
                 ? static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from)
                 : 0) {
    if (size != 0 && std::cmp_not_equal(+from, +first)) {
      raise_invalid("the first index", std::to_string(+from),
                    "the last has an unsigned type, which the loop's index would take");
    }
  }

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
  Loop<Sync>(pool).run(items.size, 1, [&](std::uint64_t first, std::uint64_t last) {
    for (; first != last; ++first) body(items[first]);
  });
}

/// The grouping depends only on the size, so a sum of floats is the same on every run.
template <class Sync, class Items, class T, class Map, class Combine>
T reduce_in(BasicThreadPool<Sync>& pool, const Items& items, T initial, Map& map,
            Combine& combine) {
  const Shares shares(items.size, 256);
  PartialResults<Sync, T> partials(static_cast<std::size_t>(shares.count));
  const auto sum_of = [&](std::size_t share) {
    std::uint64_t at = shares.start(share);
    T sum = map(items[at]);
    for (const std::uint64_t last = shares.start(share + 1); ++at != last;) {
      sum = combine(std::move(sum), map(items[at]));
    }
    return sum;
  };
  Loop<Sync>(pool).run(shares.count, shares.start(1), [&](std::uint64_t first, std::uint64_t last) {
    partials.add(static_cast<std::size_t>(first), static_cast<std::size_t>(last), sum_of, combine);
  });
  if (shares.count == 0) return initial;
  return combine(std::move(initial), partials.total());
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
