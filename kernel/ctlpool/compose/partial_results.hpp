// SPDX-License-Identifier: MIT
// The partial results of a reduction, joined along a fixed binary tree. Two halves are joined as
// soon as both are there, so each thread keeps only about as many as the tree is deep.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace ctlpool::detail {

template <class Sync, class T>
class PartialResults {
 public:
  explicit PartialResults(std::size_t leaves)
      : leaves_(leaves), places_(std::make_unique<Place[]>(leaves)) {}

  /// Of the leaves from `first` up to `last`. Any thread may add any that no other adds.
  template <class Leaf, class Combine>
  void add(std::size_t first, std::size_t last, const Leaf& leaf, Combine& combine) {
    for (std::size_t at = first, width = 1; at < last; at += width) {
      // A subtree within this call's leaves needs no places, if its halves fit on the stack.
      width = 1;
      while (!is_boxed && at % (2 * width) == 0 && at + 2 * width <= last) width *= 2;
      keep(at, subtree(at, width, leaf, combine));
      join_upwards(at, width, combine);
    }
  }

  /// Once all the leaves have been added.
  [[nodiscard]] T total() { return take(0); }

 private:
  /// There is a place for each leaf, so it must not hold the space for much.
  static constexpr bool is_boxed = sizeof(T) > 256;

  struct Place {
    typename Sync::template Guarded<
        std::conditional_t<is_boxed, std::unique_ptr<T>, std::optional<T>>>
        result;
    /// For the two subtrees that meet here: whether one of them is done.
    typename Sync::template Atomic<bool> has_half{false};
  };

  template <class Leaf, class Combine>
  static T subtree(std::size_t start, std::size_t width, const Leaf& leaf, Combine& combine) {
    if (width == 1) return leaf(start);
    T earlier = subtree(start, width / 2, leaf, combine);
    return combine(std::move(earlier), subtree(start + width / 2, width / 2, leaf, combine));
  }

  /// The subtree that begins at `start` has its result there.
  template <class Combine>
  void join_upwards(std::size_t start, std::size_t width, Combine& combine) {
    for (; width < leaves_; width *= 2) {
      const std::size_t left = start & ~width;
      const std::size_t right = left + width;
      if (right >= leaves_) continue;
      if (!places_[right].has_half.exchange(true)) return;
      T earlier = take(left);
      keep(left, combine(std::move(earlier), take(right)));
      start = left;
    }
  }

  void keep(std::size_t at, T result) {
    if constexpr (is_boxed) {
      places_[at].result.write() = std::make_unique<T>(std::move(result));
    } else {
      places_[at].result.write().emplace(std::move(result));
    }
  }

  T take(std::size_t at) {
    auto& kept = places_[at].result.write();
    T result = std::move(*kept);
    kept.reset();
    return result;
  }

  const std::size_t leaves_;
  const std::unique_ptr<Place[]> places_;
};

}  // namespace ctlpool::detail
