// SPDX-License-Identifier: MIT
// One future for many.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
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

template <class T>
using InTuple = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

/// These throw std::logic_error if one is not valid.
template <class Sync, class T>
std::vector<FutureCore<Sync>*> states_of(const std::vector<Future<T, Sync>>& futures) {
  std::vector<FutureCore<Sync>*> states;
  states.reserve(futures.size());
  for (const auto& one : futures) states.push_back(&FutureAccess::state(one));
  return states;
}
template <class Sync, class... T>
std::vector<FutureCore<Sync>*> states_of(const std::tuple<Future<T, Sync>...>& futures) {
  return std::apply(
      [](const auto&... each) {
        return std::vector<FutureCore<Sync>*>{&FutureAccess::state(each)...};
      },
      futures);
}

/// These require that each has a value.
template <class Sync, class T>
typename AllOf<T>::Type values_of([[maybe_unused]] const std::vector<Future<T, Sync>>& futures) {
  if constexpr (!std::is_void_v<T>) {
    typename AllOf<T>::Type values;
    values.reserve(futures.size());
    for (const Future<T, Sync>& one : futures) values.push_back(one.get());
    return values;
  }
}
template <class Sync, class... T>
std::tuple<InTuple<T>...> values_of(const std::tuple<Future<T, Sync>...>& futures) {
  const auto value_of =
      []<class One>([[maybe_unused]] const Future<One, Sync>& one) -> InTuple<One> {
    if constexpr (std::is_void_v<One>) {
      return {};
    } else {
      return one.get();
    }
  };
  return std::apply(
      [&](const auto&... each) { return std::tuple<InTuple<T>...>{value_of(each)...}; }, futures);
}

/// `Futures` is a vector or a tuple.
template <class Sync, class Futures, class Result = decltype(values_of(std::declval<Futures>()))>
class WhenAll final : public Composed<Sync, Result> {
  using States = std::vector<FutureCore<Sync>*>;

 public:
  [[nodiscard]] static Future<Result, Sync> of(Futures futures) {
    const States inputs = states_of(futures);
    Production<WhenAll, Sync, Result> all(new WhenAll(inputs, std::move(futures)));
    WhenAll& whole = *all.state;
    with_all_inputs(whole, [&] {
      for (auto* input : inputs) whole.inputs()->add(*input, [&whole] { whole.count_one(); });
    });
    whole.count_one();
    return std::move(all.future);
  }

 private:
  struct Awaiting {
    States states;
    Futures futures;
  };

  WhenAll(const States& states, Futures&& futures)
      : Composed<Sync, Result>(states.empty() ? link_of_its_own<Sync>()
                                              : Ref<PoolLink<Sync>>::to(states.front()->link())),
        missing_(states.size() + 1),
        inputs_(Awaiting{states, std::move(futures)}) {}

  /// Once for each input, and once by the maker.
  void count_one() noexcept {
    if (missing_.fetch_sub(1) != 1 || !this->claim()) return;
    for (const FutureCore<Sync>* state : inputs_.read().states) {
      if (!state->has_value()) return this->end_like(state->ending());
    }
    this->produce([&] { return values_of(inputs_.read().futures); });
    this->complete();
  }

  void destroy_body() noexcept override {
    inputs_.write() = {};
    Composed<Sync, Result>::destroy_body();
  }

  typename Sync::template Atomic<std::size_t> missing_;
  typename Sync::template Guarded<Awaiting> inputs_;
};

}  // namespace detail

/// Done when all are: with their values in order, or else as the first of them that has none.
/// Cancelling it leaves them alone.
template <class T, class Sync>
[[nodiscard]] Future<typename detail::AllOf<T>::Type, Sync> when_all(
    std::vector<Future<T, Sync>> futures) {
  return detail::WhenAll<Sync, std::vector<Future<T, Sync>>>::of(std::move(futures));
}

/// The same for futures of any types. A Future<void> gives a std::monostate.
template <class Sync, class... T>
[[nodiscard]] Future<std::tuple<detail::InTuple<T>...>, Sync> when_all(Future<T, Sync>... futures) {
  return detail::WhenAll<Sync, std::tuple<Future<T, Sync>...>>::of({std::move(futures)...});
}

/// The index of one that is done, in whatever way. The others go on.
template <class T, class Sync>
[[nodiscard]] Future<std::size_t, Sync> when_any(const std::vector<Future<T, Sync>>& futures) {
  if (futures.empty())
    detail::raise(std::invalid_argument("ctlpool: when_any was given no futures"));
  return detail::first_of(detail::states_of(futures),
                          [](std::size_t) { return [] { return true; }; });
}

template <class Sync, class... T>
detail::WrongCall when_any(const Future<T, Sync>&... /*futures*/) {
  static_assert(detail::is_right_call<Sync>,
                "ctlpool: when_any takes one std::vector of futures, which all have the same type");
  return {};
}

}  // namespace ctlpool
