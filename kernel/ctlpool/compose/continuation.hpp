// SPDX-License-Identifier: MIT
// Future::then and Future::recover. A continuation has three inputs in turn: the future that it
// follows, the task that runs it, and any future that it returns.
#pragma once

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "../exec/executor.hpp"
#include "continuation_offer.hpp"
#include "forwarding.hpp"

namespace ctlpool::detail {

template <class Result>
struct Unwrapped {
  using Type = Result;
};
template <class T, class Sync>
struct Unwrapped<Future<T, Sync>> {
  using Type = T;
};

template <class Sync, class T>
class Continuation : public Forwarding<Sync, T> {
 public:
  template <class Queue>
  explicit Continuation(PolicyPool<Sync, Queue>& pool)
      : Forwarding<Sync, T>(Ref<PoolLink<Sync>>::to(*pool.link)),
        offer_(&ContinuationOffer<Sync, Queue>::make),
        is_early_(pool.lifecycle().load().is_running()) {}

  void submit() noexcept {
    if (this->is_over()) return;
    fail_on(capture([&] {
      const auto task = add_task(
          *this, this->link(), [this] { return run(); },
          [this](const LibraryTask<Sync>& ended) { conclude_run(ended.ending()); });
      offer_(*task, *this, is_early_);
    }));
  }

 protected:
  /// Produces the value, or else sets `returned_`.
  virtual void call_body() noexcept = 0;

  typename Sync::template Guarded<std::optional<Future<T, Sync>>> returned_;

 private:
  std::exception_ptr run() noexcept {
    if (!this->claim()) return nullptr;
    has_run_.write() = true;
    this->hold();
    call_body();
    this->hold(false);
    return this->ending_.read().error;
  }

  /// Not inside the task: whoever sees the result must also see it in stats(), and its worker free.
  void conclude_run(const Ending& task) noexcept {
    if (task.phase == Phase::cancelled) {
      const bool is_error = task.reason == CancelReason::dropped && task.error;
      return is_error ? fail_on(task.error) : this->drop(task.reason, task.error);
    }
    if (!has_run_.read()) return;
    const std::optional<Future<T, Sync>> returned = std::exchange(returned_.write(), {});
    returned ? this->stand_for(*returned) : this->complete();
  }

  void fail_on(const std::exception_ptr& error) noexcept {
    if (error && this->claim()) this->end_like({Phase::done, {}, error});
  }

  void (*const offer_)(LibraryTask<Sync>&, Waitable<Sync>&, bool) noexcept;
  const bool is_early_;
  typename Sync::template Guarded<bool> has_run_;
};

template <class Sync, class T, class Body>
class ContinuationWith final : public Continuation<Sync, T> {
 public:
  template <class Shared>
  ContinuationWith(Shared& pool, Body& body) : Continuation<Sync, T>(pool) {
    body_.write().emplace(std::move(body));
  }

 private:
  void call_body() noexcept override {
    if constexpr (std::is_same_v<ResultOf<Body>, Future<T, Sync>>) {
      this->set_error(capture([&] { this->returned_.write() = call_once(*body_.write(), {}); }));
      body_.write().reset();
    } else {
      this->produce([&]() -> T { return (*body_.write())(); });
    }
  }

  void destroy_body() noexcept override {
    body_.write().reset();
    Continuation<Sync, T>::destroy_body();
  }

  typename Sync::template Guarded<std::optional<Body>> body_;
};

/// `function(argument())`. A coroutine may take that argument by reference, so it is kept here.
template <class F, class MakeArgument>
struct Applied {
  using Argument = std::invoke_result_t<MakeArgument&>;
  using Result = std::invoke_result_t<F&, Argument>;
  static constexpr bool keeps_argument =
      !std::is_reference_v<Argument> && !std::is_same_v<typename Unwrapped<Result>::Type, Result>;

  Result operator()() {
    if constexpr (keeps_argument) {
      return function(std::move(kept.emplace(argument())));
    } else {
      return function(argument());
    }
  }

  F function;
  MakeArgument argument;
  std::optional<std::conditional_t<keeps_argument, Argument, bool>> kept{};
};

template <class F, class MakeArgument>
[[nodiscard]] auto applied(F&& function, MakeArgument argument) {
  return Applied<std::decay_t<F>, MakeArgument>{std::forward<F>(function), std::move(argument)};
}

/// Makes a continuation, which `react(state, input)` submits or ends once `input` is done.
template <class T, class Sync, class Queue, class Target, class Input, class Body, class React>
Future<T, Sync> continue_with(const Future<Input, Sync>& input,
                              Executor<Sync, Queue, Target>& target, Body body, React react) {
  FutureCore<Sync>& source = FutureAccess::state(input);
  auto& pool = ExecutorAccess::shared(target);
  pool.link->require_same_process();
  Production<Continuation<Sync, T>, Sync, T> next(new ContinuationWith<Sync, T, Body>(pool, body));
  react.attach(*next.state, source, input);
  return std::move(next.future);
}

/// These two are compiled once for each type of value, and not for each body.
struct OnValue {
  template <class Sync, class T, class Input>
  static void attach(Continuation<Sync, T>& next, FutureCore<Sync>& source, const Input& handle) {
    with_all_inputs(next, [&] {
      next.inputs()->add(source, [&next, &source, handle] {
        if (source.has_value()) return next.submit();
        if (next.claim()) next.end_like(source.ending());
      });
    });
  }
};

struct OnError {
  template <class Sync, class T>
  static void attach(Continuation<Sync, T>& next, FutureCore<Sync>& source,
                     const Future<T, Sync>& handle) {
    with_all_inputs(next, [&] {
      next.inputs()->add(source, [&next, &source, handle] {
        if (!source.has_value()) return next.submit();
        if (next.claim()) next.pass_on(handle);
      });
    });
  }
};

template <class Target>
struct NeedsComposeHeader {
  template <class Input, class Sync, class F>
  static auto then(const Future<Input, Sync>& input, Target& pool, F&& f) {
    require_callable<std::decay_t<F>>(f);
    auto body = [&] {
      if constexpr (std::is_void_v<Input>) {
        return [call = std::forward<F>(f)]() mutable -> decltype(auto) { return call(); };
      } else {
        return applied(std::forward<F>(f), [input]() -> Input { return input.get(); });
      }
    }();
    using Result = typename Unwrapped<ResultOf<decltype(body)>>::Type;
    return continue_with<Result>(input, pool, std::move(body), OnValue());
  }

  template <class T, class Sync, class G>
  static Future<T, Sync> recover(const Future<T, Sync>& input, Target& pool, G&& g) {
    require_callable<std::decay_t<G>>(g);
    const auto error = [input] {
      return capture([&] { FutureAccess::state(input).throw_unless_value(); });
    };
    return continue_with<T>(input, pool, applied(std::forward<G>(g), error), OnError());
  }
};

}  // namespace ctlpool::detail
