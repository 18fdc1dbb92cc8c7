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

/// A closure that is small and cannot change is called through a copy on the stack. Otherwise each
/// store in the loop might change its captures, and the compiler could not vectorise it. A class
/// that can be assigned or that is an aggregate is no closure, and may have a `mutable` member.
template <class F, class... Arguments>
inline constexpr bool is_called_as_copy =
    std::is_class_v<F>&& std::is_trivially_copy_constructible_v<F> && !std::is_aggregate_v<F> &&
    !std::is_copy_assignable_v<std::remove_const_t<F>> &&
    std::is_invocable_v<const F&, Arguments...>;

template <class F, class... Arguments>
struct Local {
  using Type = F&;
};
template <class F, class... Arguments>
requires(is_called_as_copy<F, Arguments...> && sizeof(F) <= 128) struct Local<F, Arguments...> {
  using Type = F;
};

/// The integers from `first` up to `last`, each as its distance from the first.
template <class Index>
struct Interval {
  using Item = Index;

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

  /// Something to count up with, and to compare; and what it stands for.
  [[nodiscard]] Index cursor(std::uint64_t at) const noexcept {
    return static_cast<Index>(static_cast<std::uint64_t>(first) + at);
  }
  static Index item(Index cursor) noexcept { return cursor; }

  Index first;
  std::uint64_t size;
};

template <class Range>
using IteratorOf = decltype(std::begin(std::declval<Range&>()));

template <class Range>
concept LoopRange = std::forward_iterator<IteratorOf<Range>>;

/// A range's elements by position. Without random access, that takes a pass to list them.
template <class Range>
class Elements {
  using Iterator = IteratorOf<Range>;
  static constexpr bool is_direct =
      std::random_access_iterator<Iterator> &&
      std::sized_sentinel_for<decltype(std::end(std::declval<Range&>())), Iterator>;

  std::conditional_t<is_direct, Iterator, std::vector<Iterator>> start_{};

 public:
  using Item = std::iter_reference_t<Iterator>;

  explicit Elements(Range& range) {
    if constexpr (is_direct) {
      start_ = std::begin(range);
      size = static_cast<std::uint64_t>(std::end(range) - start_);
    } else {
      for (auto one = std::begin(range); one != std::end(range); ++one) start_.push_back(one);
      size = start_.size();
    }
  }

  [[nodiscard]] auto cursor(std::uint64_t at) const {
    if constexpr (is_direct) {
      return start_ + static_cast<std::iter_difference_t<Iterator>>(at);
    } else {
      return start_.data() + at;
    }
  }

  template <class Cursor>
  static Item item(const Cursor& cursor) {
    if constexpr (is_direct) {
      return *cursor;
    } else {
      return **cursor;
    }
  }

  std::uint64_t size = 0;
};

template <class Sync, class Items, class F>
void for_each_in(BasicThreadPool<Sync>& pool, const Items& items, F& body) {
  Loop<Sync>(pool).run(items.size, 1, [&](std::uint64_t first, std::uint64_t last) {
    typename Local<F, typename Items::Item>::Type own = body;
    for (auto at = items.cursor(first), end = items.cursor(last); at < end; ++at)
      own(Items::item(at));
  });
}

/// `sum_of(first, last)` gives a block's result. The blocks and their grouping depend only on the
/// size, so a sum of floats is the same on every run.
template <class Sync, class T, class SumOf, class Combine>
T reduce_blocks(BasicThreadPool<Sync>& pool, std::uint64_t size, T initial, const SumOf& sum_of,
                Combine& combine) {
  const Shares shares(size, 256);
  PartialResults<Sync, T> partials(static_cast<std::size_t>(shares.count));
  const auto leaf = [&](std::size_t share) -> T {
    return sum_of(shares.start(share), shares.start(share + 1));
  };
  Loop<Sync>(pool).run(shares.count, shares.start(1), [&](std::uint64_t first, std::uint64_t last) {
    partials.add(static_cast<std::size_t>(first), static_cast<std::size_t>(last), leaf, combine);
  });
  if (shares.count == 0) return initial;
  return combine(std::move(initial), partials.total());
}

template <class Sync, class Items, class T, class Map, class Combine>
T reduce_in(BasicThreadPool<Sync>& pool, const Items& items, T initial, Map& map,
            Combine& combine) {
  const auto sum_of = [&](std::uint64_t first, std::uint64_t last) {
    auto at = items.cursor(first);
    T sum = map(Items::item(at));
    for (const auto end = items.cursor(last); ++at < end;) {
      sum = combine(std::move(sum), map(Items::item(at)));
    }
    return sum;
  };
  return reduce_blocks(pool, items.size, std::move(initial), sum_of, combine);
}

template <class First, class Last>
using IndexOf = std::common_type_t<First, Last>;

template <class T, class Map, class Combine, class... Items>
concept Reduces = requires(T sum, Map& map, Combine& combine) {
  { map(std::declval<Items>()...) } -> std::convertible_to<T>;
  { combine(std::move(sum), std::move(sum)) } -> std::convertible_to<T>;
};

}  // namespace detail

/// Calls `body(i)` for each i from `first` up to `last`, on this thread and on the pool's workers.
/// The first exception ends the loop, and comes out of this call once no iteration is running.
template <class Sync, class First, class Last, class F>
void parallel_for(BasicThreadPool<Sync>& pool, First first, Last last, F&& body) {
  if constexpr (!std::integral<First> || !std::integral<Last>) {
    static_assert(detail::is_right_call<F>,
                  "ctlpool: parallel_for takes two integers, or one range. Put iterators in a "
                  "std::ranges::subrange");
  } else if constexpr (!std::is_invocable_v<F&, detail::IndexOf<First, Last>>) {
    static_assert(detail::is_right_call<F>,
                  "ctlpool: parallel_for's function takes one index. For f(begin, end), use "
                  "parallel_for_blocks");
  } else {
    detail::for_each_in(pool, detail::Interval<detail::IndexOf<First, Last>>(first, last), body);
  }
}

/// The same with `body(element)`.
template <class Sync, class Range, class F>
void parallel_for(BasicThreadPool<Sync>& pool, Range&& range, F&& body) {
  if constexpr (!detail::LoopRange<Range>) {
    static_assert(detail::is_right_call<F>,
                  "ctlpool: a parallel loop needs two integers, or a range that can be reread. "
                  "Copy this one into a std::vector");
  } else if constexpr (!std::is_invocable_v<F&, std::iter_reference_t<detail::IteratorOf<Range>>>) {
    static_assert(detail::is_right_call<F>,
                  "ctlpool: parallel_for's function takes one element of the range");
  } else {
    detail::for_each_in(pool, detail::Elements(range), body);
  }
}

/// The same with `body(begin, end)`, for blocks that are not empty and together cover the range
/// once.
template <class Sync, std::integral First, std::integral Last, class F>
void parallel_for_blocks(BasicThreadPool<Sync>& pool, First first, Last last, F&& body) {
  using Index = detail::IndexOf<First, Last>;
  if constexpr (!std::is_invocable_v<F&, Index, Index>) {
    static_assert(detail::is_right_call<F>,
                  "ctlpool: parallel_for_blocks's function takes two indices: f(begin, end)");
  } else {
    const detail::Interval<Index> all(first, last);
    detail::Loop<Sync>(pool).run(all.size, 1, [&](std::uint64_t begin, std::uint64_t end) {
      body(all.cursor(begin), all.cursor(end));
    });
  }
}

/// `initial` and each `map(i)`, in that order, joined by `combine`, which must be associative.
template <class Sync, std::integral First, std::integral Last, class T, class Map, class Combine>
[[nodiscard]] T parallel_reduce(BasicThreadPool<Sync>& pool, First first, Last last, T initial,
                                Map&& map, Combine&& combine) {
  using Index = detail::IndexOf<First, Last>;
  if constexpr (!detail::Reduces<T, Map, Combine, Index>) {
    static_assert(detail::is_right_call<T>,
                  "ctlpool: parallel_reduce needs map(i) and then combine(a, b), each of which "
                  "gives the type of the initial value");
    return initial;
  } else {
    return detail::reduce_in(pool, detail::Interval<Index>(first, last), std::move(initial), map,
                             combine);
  }
}

/// The same with `map(element)`.
template <class Sync, class Range, class T, class Map, class Combine>
[[nodiscard]] T parallel_reduce(BasicThreadPool<Sync>& pool, Range&& range, T initial, Map&& map,
                                Combine&& combine) {
  if constexpr (!detail::LoopRange<Range>) {
    static_assert(detail::is_right_call<T>,
                  "ctlpool: a parallel loop needs two integers, or a range that can be reread. "
                  "Copy this one into a std::vector");
    return initial;
  } else if constexpr (!detail::Reduces<T, Map, Combine,
                                        std::iter_reference_t<detail::IteratorOf<Range>>>) {
    static_assert(detail::is_right_call<T>,
                  "ctlpool: parallel_reduce needs map(element) and then combine(a, b), each of "
                  "which gives the type of the initial value");
    return initial;
  } else {
    return detail::reduce_in(pool, detail::Elements(range), std::move(initial), map, combine);
  }
}

/// The same with `map(begin, end)`, for at most 256 blocks that are not empty.
template <class Sync, std::integral First, std::integral Last, class T, class Map, class Combine>
[[nodiscard]] T parallel_reduce_blocks(BasicThreadPool<Sync>& pool, First first, Last last,
                                       T initial, Map&& map, Combine&& combine) {
  using Index = detail::IndexOf<First, Last>;
  if constexpr (!detail::Reduces<T, Map, Combine, Index, Index>) {
    static_assert(detail::is_right_call<T>,
                  "ctlpool: parallel_reduce_blocks needs map(begin, end) and then combine(a, b), "
                  "each of which gives the type of the initial value");
    return initial;
  } else {
    const detail::Interval<Index> all(first, last);
    const auto sum_of = [&](std::uint64_t begin, std::uint64_t end) -> T {
      return map(all.cursor(begin), all.cursor(end));
    };
    return detail::reduce_blocks(pool, all.size, std::move(initial), sum_of, combine);
  }
}

}  // namespace ctlpool
