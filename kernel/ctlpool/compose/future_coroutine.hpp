// SPDX-License-Identifier: MIT
// `co_await future`, and coroutines that return a Future.
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include "../exec/callback.hpp"
#include "../exec/composed.hpp"
#include "../exec/coroutine.hpp"

namespace ctlpool {
namespace detail {

/// The coroutine starts at once, and counts as a task that is running. Its future is done when its
/// frame has gone, and with that its locals and parameters.
template <class Sync, class T>
class CoroutineBase : public HasFuture<Sync> {
  struct State final : Composed<Sync, T> {
    using Composed<Sync, T>::Composed;
    [[nodiscard]] bool is_coroutine() const noexcept override { return true; }
  };

 public:
  CoroutineBase() : shared_(new State(link_of_its_own<Sync>())) {
    this->future_ = &state();
    (void)state().claim();
  }
  CoroutineBase(const CoroutineBase&) = delete;
  CoroutineBase& operator=(const CoroutineBase&) = delete;

  /// If somebody destroys it while it is suspended.
  ~CoroutineBase() {
    if (shared_.state) state().end_like({Phase::cancelled, CancelReason::dropped});
  }

  struct Completion : std::suspend_always {
    template <class Self>
    void await_suspend(std::coroutine_handle<Self> coroutine) const noexcept {
      const auto state = std::move(static_cast<CoroutineBase&>(coroutine.promise()).shared_.state);
      coroutine.destroy();
      state->complete();
    }
  };

  Future<T, Sync> get_return_object() noexcept { return std::move(shared_.future); }
  static std::suspend_never initial_suspend() noexcept { return {}; }
  static Completion final_suspend() noexcept { return {}; }
  void unhandled_exception() noexcept { state().set_error(std::current_exception()); }

 protected:
  [[nodiscard]] Composed<Sync, T>& state() const noexcept { return *shared_.state; }

 private:
  Production<State, Sync, T> shared_;
};

template <class Sync, class T>
struct Coroutine : CoroutineBase<Sync, T> {
  template <class Value = T>
  void return_value(Value&& value) noexcept {
    this->state().produce([&]() -> T { return std::forward<Value>(value); });
  }
};

template <class Sync>
struct Coroutine<Sync, void> : CoroutineBase<Sync, void> {
  static void return_void() noexcept {}
};

template <class Sync, class T>
class FutureAwaiter {
 public:
  explicit FutureAwaiter(Future<T, Sync> future) noexcept : future_(std::move(future)) {}
  FutureAwaiter(const FutureAwaiter& other) noexcept : future_(other.future_) {}
  FutureAwaiter& operator=(const FutureAwaiter&) = delete;

  /// A coroutine that is destroyed while it waits is not resumed.
  ~FutureAwaiter() {
    if (resumption_) resumption_->cancel();
  }

  [[nodiscard]] bool await_ready() const { return future_.is_done(); }

  /// Once the resumption has its input, this object may be gone.
  template <class AnyPromise>
  void await_suspend(std::coroutine_handle<AnyPromise> coroutine) {
    FutureCore<Sync>& awaited = FutureAccess::state(future_);
    Waitable<Sync>* own = HasFuture<Sync>::of(coroutine);
    if (own == &awaited) raise_own_wait();
    const auto resumption =
        Callback<Sync>::make(awaited.link(), own, [coroutine] { coroutine.resume(); });
    resumption_ = resumption;
    resumption->inputs()->add(awaited, [&due = *resumption] { due.schedule(); });
  }

  T await_resume() {
    resumption_ = {};
    return future_.get();
  }

 private:
  Future<T, Sync> future_;
  Ref<Callback<Sync>> resumption_;
};

}  // namespace detail

/// Gives what get() would. The coroutine goes on as callback.hpp says.
template <class T, class Sync>
[[nodiscard]] detail::FutureAwaiter<Sync, T> operator co_await(Future<T, Sync> future) noexcept {
  return detail::FutureAwaiter<Sync, T>(std::move(future));
}

}  // namespace ctlpool

template <class T, class Sync, class... Arguments>
struct std::coroutine_traits<ctlpool::Future<T, Sync>, Arguments...> {
  using promise_type = ctlpool::detail::Coroutine<Sync, T>;
};
