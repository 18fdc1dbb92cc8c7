// SPDX-License-Identifier: MIT
// `co_await future`, and coroutines that return a Future.
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include "composed.hpp"

namespace ctlpool {
namespace detail {

/// The coroutine starts at once, and counts as a task that is running. Its future is done when its
/// frame has gone, and with that its locals and parameters.
template <class Sync, class T>
class CoroutineBase {
 public:
  CoroutineBase() : shared_(new Composed<Sync, T>(link_of_its_own<Sync>())) {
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

  void note_awaited(FutureCore<Sync>& part) noexcept {
    state().set_part(Parts<Sync>::Stage::inputs, part);
  }

 protected:
  [[nodiscard]] Composed<Sync, T>& state() const noexcept { return *shared_.state; }

 private:
  Production<Composed<Sync, T>, Sync, T> shared_;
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
struct FutureAwaiter {
  [[nodiscard]] bool await_ready() const { return future.is_done(); }

  template <class AnyPromise>
  void await_suspend(std::coroutine_handle<AnyPromise> coroutine) const {
    FutureCore<Sync>& state = FutureAccess::state(future);
    if constexpr (requires { coroutine.promise().note_awaited(state); }) {
      coroutine.promise().note_awaited(state);
    }
    follow(state, [coroutine] { coroutine.resume(); });
  }

  T await_resume() const { return future.get(); }

  Future<T, Sync> future;
};

}  // namespace detail

/// Gives what get() would. The coroutine goes on on the thread that completes the future.
template <class T, class Sync>
[[nodiscard]] detail::FutureAwaiter<Sync, T> operator co_await(Future<T, Sync> future) noexcept {
  return {std::move(future)};
}

}  // namespace ctlpool

template <class T, class Sync, class... Arguments>
struct std::coroutine_traits<ctlpool::Future<T, Sync>, Arguments...> {
  using promise_type = ctlpool::detail::Coroutine<Sync, T>;
};
