// SPDX-License-Identifier: MIT
#pragma once

#include <exception>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "../exec/composed.hpp"

namespace ctlpool {

/// Completes a future from outside any pool. Dropping it first cancels the future. Of calls that
/// race, on any threads, one wins.
template <class T, class Sync = StdSync>
class Promise {
  using State = detail::Composed<Sync, T>;

 public:
  Promise() : shared_(new State(detail::link_of_its_own<Sync>())) {}
  Promise(Promise&&) noexcept = default;
  Promise& operator=(Promise other) noexcept {
    std::swap(shared_, other.shared_);
    return *this;
  }
  ~Promise() {
    if (shared_.state) shared_.state->drop(CancelReason::dropped, nullptr);
  }

  /// May be called any number of times.
  [[nodiscard]] Future<T, Sync> future() const {
    (void)state();
    return shared_.future;
  }

  /// Each returns false, and does nothing, if the future is already set or cancelled.
  template <class Value = T>
  bool set_value(Value&& value) requires(!std::is_void_v<T>) {
    return set([&]() -> T { return std::forward<Value>(value); });
  }
  bool set_value() requires std::is_void_v<T> {
    return set([] {});
  }
  bool set_exception(const std::exception_ptr& error) {
    if (!error) detail::raise_invalid("the exception", "null", "a promise needs one");
    const detail::Ref<State> kept = state();
    if (!kept->claim()) return false;
    kept->end_like({detail::Phase::done, {}, error});
    return true;
  }

 private:
  /// Whoever is told of the result may destroy this object.
  [[nodiscard]] detail::Ref<State> state() const {
    if (!shared_.state) detail::raise_misuse("the promise has been moved from");
    return shared_.state;
  }

  template <class Make>
  bool set(Make make) {
    const detail::Ref<State> kept = state();
    if (!kept->claim()) return false;
    kept->produce(make);
    kept->complete();
    return true;
  }

  detail::Production<State, Sync, T> shared_;
};

}  // namespace ctlpool
