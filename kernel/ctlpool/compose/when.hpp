// SPDX-License-Identifier: MIT
// One future for many.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "../exec/composed.hpp"
#include "../exec/first_of.hpp"

namespace ctlpool {
namespace detail {

template <class T>
struct AllOf {
  using Type = std::vector<T>;
};
template <class T>
struct AllOf<T&> {
  using Type = std::vector<std::reference_wrapper<T>>;
};
template <>
struct AllOf<void> {
  using Type = void;
};

template <class Sync, class T>
class WhenAll final : public Composed<Sync, typename AllOf<T>::Type> {
  using Result = typename AllOf<T>::Type;

 public:
  WhenAll(Ref<PoolLink<Sync>> link, std::vector<Future<T, Sync>>&& inputs)
      : Composed<Sync, Result>(std::move(link)),
        missing_(inputs.size() + 1),
        inputs_(std::move(inputs)) {}

  /// Once for each input, and once by the maker.
  void count_one() noexcept {
    if (missing_.fetch_sub(1) != 1 || !this->claim()) return;
    for (const Future<T, Sync>& input : inputs_.read()) {
      const FutureCore<Sync>& state = FutureAccess::state(input);
      if (!state.has_value()) return this->end_like(state.ending());
    }
    this->produce([&]() -> Result {
      if constexpr (!std::is_void_v<T>) {
        Result values;
        values.reserve(inputs_.read().size());
        for (const Future<T, Sync>& input : inputs_.read()) values.push_back(input.get());
        return values;
      }
    });
    this->complete();
  }

 private:
  void destroy_body() noexcept override {
    inputs_.write() = {};
    Composed<Sync, Result>::destroy_body();
  }

  typename Sync::template Atomic<std::size_t> missing_;
  typename Sync::template Guarded<std::vector<Future<T, Sync>>> inputs_;
};

/// Throws std::logic_error if one is not valid.
template <class Sync, class T>
std::vector<FutureCore<Sync>*> states_of(const std::vector<Future<T, Sync>>& futures) {
  std::vector<FutureCore<Sync>*> states;
  states.reserve(futures.size());
  for (const auto& one : futures) states.push_back(&FutureAccess::state(one));
  return states;
}

}  // namespace detail

/// Done when all are: with their values in order, or else as the first of them that has none.
/// Cancelling it leaves them alone.
template <class T, class Sync>
[[nodiscard]] Future<typename detail::AllOf<T>::Type, Sync> when_all(
    std::vector<Future<T, Sync>> futures) {
  using State = detail::WhenAll<Sync, T>;
  const auto inputs = detail::states_of(futures);
  auto link = inputs.empty() ? detail::link_of_its_own<Sync>()
                             : detail::Ref<detail::PoolLink<Sync>>::to(inputs.front()->link());
  detail::Production<State, Sync, typename detail::AllOf<T>::Type> all(
      new State(std::move(link), std::move(futures)));
  State& whole = *all.state;
  detail::with_all_inputs(whole, [&] {
    for (auto* input : inputs) whole.inputs()->add(*input, [&whole] { whole.count_one(); });
  });
  whole.count_one();
  return std::move(all.future);
}

/// The index of one that is done, in whatever way. The others go on.
template <class T, class Sync>
[[nodiscard]] Future<std::size_t, Sync> when_any(const std::vector<Future<T, Sync>>& futures) {
  if (futures.empty())
    detail::raise(std::invalid_argument("ctlpool: when_any was given no futures"));
  return detail::first_of(detail::states_of(futures),
                          [](std::size_t) { return [] { return true; }; });
}

}  // namespace ctlpool
