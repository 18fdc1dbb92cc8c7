// SPDX-License-Identifier: MIT
// Future::then and Future::recover. A continuation has three inputs in turn: the future that it
// follows, the task that runs it, and any future that it returns.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "../exec/executor.hpp"
#include "continuation_offer.hpp"
#include "forwarding.hpp"
#include "handler.hpp"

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
  Continuation(PolicyPool<Sync, Queue>& pool, Priority priority, bool takes_token)
      : Forwarding<Sync, T>(Ref<PoolLink<Sync>>::to(*pool.link)),
        offer_(&ContinuationOffer<Sync, Queue>::make),
        terms_{priority, pool.lifecycle().load().is_running()} {
    if (takes_token) stop_source_.emplace();
  }

  void submit() noexcept {
    if (this->is_over()) return;
    fail_on(capture([&] {
      const auto task = add_task(
          *this, this->link(), [this](const StopToken& of_pool) { return run(of_pool); },
          [this](const LibraryTask<Sync>& ended) { conclude_run(ended.ending()); });
      offer_(*task, *this, terms_);
    }));
  }

 protected:
  /// Produces the value, or else sets `returned_`.
  virtual void call_body(const StopToken& token) noexcept = 0;

  typename Sync::template Guarded<std::optional<Future<T, Sync>>> returned_;

 private:
  void request_stop() noexcept final {
    if (stop_source_) stop_source_->request_stop();
  }

  std::exception_ptr run(const StopToken& of_pool) noexcept {
    if (!this->claim()) return nullptr;
    has_run_.write() = true;
    this->hold();
    if (stop_source_) {
      const auto pass_on = [this] { request_stop(); };
      const StopCallback<decltype(pass_on)> on_shutdown_now(of_pool, pass_on);
      call_body(stop_source_->get_token());
    } else {
      call_body({});
    }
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

  void (*const offer_)(LibraryTask<Sync>&, Waitable<Sync>&, ContinuationTerms) noexcept;
  const ContinuationTerms terms_;
  std::optional<StopSource> stop_source_;  // it allocates, so only if the function takes a token
  typename Sync::template Guarded<bool> has_run_;
};

template <class Sync, class T, class Body>
class ContinuationWith final : public Continuation<Sync, T> {
 public:
  template <class Shared>
  ContinuationWith(Shared& pool, Priority priority, Body& body)
      : Continuation<Sync, T>(pool, priority, body.handler->takes_token) {
    body_.write().emplace(std::move(body));
  }

 private:
  void call_body(const StopToken& token) noexcept override {
    if constexpr (std::is_same_v<ResultOf<Body>, Future<T, Sync>>) {
      this->set_error(capture([&] { this->returned_.write() = call_once(*body_.write(), token); }));
      body_.write().reset();
    } else {
      this->produce([&]() -> T { return (*body_.write())(token); });
    }
  }

  void destroy_body() noexcept override {
    body_.write().reset();
    Continuation<Sync, T>::destroy_body();
  }

  typename Sync::template Guarded<std::optional<Body>> body_;
};

/// What `then` gives to its function, and when.
struct OnValue {
  template <class Input>
  using Argument = std::conditional_t<std::is_void_v<Input>, NoValue, Input>;

  template <class Input, class Sync>
  static Argument<Input> argument(const Future<Input, Sync>& input) {
    if constexpr (std::is_void_v<Input>) {
      return {};
    } else {
      return input.get();
    }
  }

  template <class Sync, class T, class Input>
  static void react(Continuation<Sync, T>& next, FutureCore<Sync>& source,
                    const Input& /*handle*/) {
    if (source.has_value()) return next.submit();
    if (next.claim()) next.end_like(source.ending());
  }
};

/// The same for `recover`.
struct OnError {
  template <class Input>
  using Argument = std::exception_ptr;

  template <class Input, class Sync>
  static std::exception_ptr argument(const Future<Input, Sync>& input) {
    return capture([&] { FutureAccess::state(input).throw_unless_value(); });
  }

  template <class Sync, class T>
  static void react(Continuation<Sync, T>& next, FutureCore<Sync>& source,
                    const Future<T, Sync>& handle) {
    if (!source.has_value()) return next.submit();
    if (next.claim()) next.pass_on(handle);
  }
};

/// A handler and its input. A coroutine may take the argument by reference, so that is kept here.
template <class On, class Result, class Input, class Sync>
struct Applied {
  using Argument = typename On::template Argument<Input>;
  static constexpr bool keeps_argument =
      !std::is_reference_v<Argument> && !std::is_same_v<typename Unwrapped<Result>::Type, Result>;

  Result operator()(const StopToken& token) {
    if constexpr (keeps_argument) {
      return handler->call(std::move(kept.emplace(On::argument(input))), token);
    } else {
      return handler->call(On::argument(input), token);
    }
  }

  std::unique_ptr<Handler<Result, Argument>> handler;
  Future<Input, Sync> input;
  std::optional<std::conditional_t<keeps_argument, Argument, bool>> kept{};
};

/// Makes a continuation, which owns `handler`, and which is submitted or ended once `input` is
/// done.
template <class T, class On, class Sync, class Queue, class Target, class Input, class Result,
          class Argument>
CTLPOOL_NOINLINE Future<T, Sync> continue_with(const Future<Input, Sync>& input,
                                               Executor<Sync, Queue, Target>& target,
                                               Priority priority,
                                               Handler<Result, Argument>* handler) {
  using Body = Applied<On, Result, Input, Sync>;
  Body body{std::unique_ptr<Handler<Result, Argument>>(handler), input};
  FutureCore<Sync>& source = FutureAccess::state(input);
  auto& pool = ExecutorAccess::shared(target);
  pool.link->require_same_process();
  Production<Continuation<Sync, T>, Sync, T> made(
      new ContinuationWith<Sync, T, Body>(pool, priority, body));
  Continuation<Sync, T>& next = *made.state;
  with_all_inputs(next, [&] {
    next.inputs()->add(source, [&next, &source, input] { On::react(next, source, input); });
  });
  return std::move(made.future);
}

template <class Target>
struct NeedsComposeHeader {
  template <class Input, class Sync, class F>
  static auto then(const Future<Input, Sync>& input, Target& pool, Priority priority, F&& f) {
    using Function = std::decay_t<F>;
    using Argument = OnValue::Argument<Input>;
    if constexpr (token_in<Function, Argument> == TokenAt::wrong_call) {
      static_assert(is_right_call<F>,
                    "ctlpool: then's function must take the future's value, as T or const T&; or "
                    "nothing, for a Future<void>");
      return WrongCall();
    } else {
      require_callable<Function>(f);
      return continue_with<typename Unwrapped<HandledAs<Function, Argument>>::Type, OnValue>(
          input, pool, priority,
          new HandlerOf<Function, Argument>(std::in_place, std::forward<F>(f)));
    }
  }

  template <class T, class Sync, class G>
  static Future<T, Sync> recover(const Future<T, Sync>& input, Target& pool, Priority priority,
                                 G&& g) {
    using Function = std::decay_t<G>;
    if constexpr (!recovers<Function, T, Sync>()) {
      static_assert(is_right_call<G>,
                    "ctlpool: recover's function must take a std::exception_ptr, and return the "
                    "future's type of value, or a future of that");
      return {};
    } else {
      require_callable<Function>(g);
      return continue_with<T, OnError>(
          input, pool, priority,
          new HandlerOf<Function, std::exception_ptr>(std::in_place, std::forward<G>(g)));
    }
  }

 private:
  template <class G, class T, class Sync>
  static constexpr bool recovers() noexcept {
    if constexpr (token_in<G, std::exception_ptr> == TokenAt::wrong_call) {
      return false;
    } else {
      using Result = HandledAs<G, std::exception_ptr>;
      return std::is_convertible_v<Result, T> || std::is_same_v<Result, Future<T, Sync>>;
    }
  }
};

}  // namespace ctlpool::detail
