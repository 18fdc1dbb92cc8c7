// SPDX-License-Identifier: MIT
// A race between futures: the work behind when_any and invoke_any.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "composed.hpp"

namespace ctlpool::detail {

template <class Sync>
class FirstOf final : public Composed<Sync, std::size_t> {
 public:
  FirstOf(PoolLink<Sync>& link, std::size_t runners)
      : Composed<Sync, std::size_t>(Ref<PoolLink<Sync>>::to(link), Join::any), left_(runners) {}

  void note_end(std::size_t index, bool can_win) noexcept {
    if ((!can_win && left_.fetch_sub(1) != 1) || !this->claim()) return;
    this->produce([index] { return index; });
    this->complete();
  }

 private:
  typename Sync::template Atomic<std::size_t> left_;
};

/// The index of the first of `futures` to end so that it can win, or else of the last to end.
/// `judge_of(index)` makes a function that says which, once that one has ended.
template <class Sync, class JudgeOf>
[[nodiscard]] Future<std::size_t, Sync> first_of(const std::vector<FutureCore<Sync>*>& futures,
                                                 JudgeOf judge_of) {
  Production<FirstOf<Sync>, Sync, std::size_t> first(
      new FirstOf<Sync>(futures.front()->link(), futures.size()));
  FirstOf<Sync>& race = *first.state;
  with_all_inputs(race, [&] {
    for (std::size_t index = 0; index < futures.size() && !race.is_over(); ++index) {
      race.inputs()->add(*futures[index], [&race, index, can_win = judge_of(index)] {
        race.note_end(index, can_win());
      });
    }
  });
  return std::move(first.future);
}

}  // namespace ctlpool::detail
