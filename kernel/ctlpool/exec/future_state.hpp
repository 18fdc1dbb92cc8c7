// SPDX-License-Identifier: MIT
// What a task and its future share, in one allocation: to their core it adds the value and the
// body.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "../base/stop.hpp"
#include "../core/os/compiler.hpp"
#include "future_core.hpp"

namespace ctlpool::detail {

[[noreturn]] CTLPOOL_RARE inline void raise_moved_out() {
  raise_misuse("an earlier get() or continuation has moved this future's value out. ",
               "Call share() on the future first, and each gets a copy");
}

template <class Sync, class Result>
class FutureState : public FutureCore<Sync> {
  static constexpr bool is_reference = std::is_reference_v<Result>;
  using Stored = std::conditional_t<is_reference, std::add_pointer_t<Result>,
                                    std::conditional_t<std::is_void_v<Result>, bool, Result>>;

 public:
  using FutureCore<Sync>::FutureCore;

  /// Requires that there is a value.
  Result take() {
    if constexpr (is_reference) {
      return static_cast<Result>(**value_.read());
    } else if constexpr (std::is_trivially_copy_constructible_v<Result>) {
      return *value_.read();
    } else if constexpr (!std::is_void_v<Result>) {
      const void* use = nullptr;
      if (!use_.compare_exchange_strong(use, moved())) {
        return copier(use).copy(*value_.read());
      }
      return std::move(*value_.write());
    }
  }

  /// From now on take() copies.
  void share() {
    if constexpr (std::is_object_v<Result> && !std::is_trivially_copy_constructible_v<Result>) {
      static_assert(std::is_copy_constructible_v<Result>,
                    "ctlpool: share() copies the value. Have the task return a std::shared_ptr");
      static constexpr Copier copies{[](const Stored& value) { return value; }};
      const void* use = nullptr;
      if (!use_.compare_exchange_strong(use, &copies)) (void)copier(use);
    }
  }

 protected:
  template <class Body>
  void keep_result_of(Body& body, const StopToken& token) {
    if constexpr (std::is_void_v<Result>) {
      this->repeats() ? void(call(body, token)) : void(call_once(body, token));
    } else if constexpr (is_reference) {
      Result result = call(body, token);
      value_.write() = std::addressof(result);
    } else {
      Result result = call_once(body, token);
      value_.write().emplace(std::move(result));
    }
  }

 private:
  /// Only share() compiles a copy: a vector of unique_ptr claims that it can be copied too.
  struct Copier {
    Stored (*copy)(const Stored&);
  };

  [[nodiscard]] const void* moved() const noexcept { return this; }

  const Copier& copier(const void* use) const {
    if (use == moved()) raise_moved_out();
    return *static_cast<const Copier*>(use);
  }

  void destroy_value() noexcept final { value_.write().reset(); }

  typename Sync::template Guarded<std::optional<Stored>> value_;
  typename Sync::template Atomic<const void*> use_{nullptr};  // then moved(), or a Copier
};

template <class F>
using ResultOf =
    std::remove_cv_t<decltype(call(std::declval<std::decay_t<F>&>(), std::declval<StopToken>()))>;

template <class Sync, class Result, class Body>
class FutureTask : public FutureState<Sync, Result> {
 public:
  template <class F>
  FutureTask(Ref<PoolLink<Sync>> link, F&& body) : FutureState<Sync, Result>(std::move(link)) {
    if constexpr (is_boxed) {
      body_.write() = std::make_unique<Body>(std::forward<F>(body));
    } else {
      body_.write().emplace(std::forward<F>(body));
    }
  }

  [[nodiscard]] std::exception_ptr run_body(const StopToken& pool_token) noexcept override {
    this->subject_.step("Future.RunBody");
    std::exception_ptr error = capture([&] {
      if constexpr (TakesToken<Body>) {
        const StopCallback<PassOnStop> on_shutdown_now(pool_token, PassOnStop{*this});
        this->keep_result_of(*body_.write(), stop_source_.get_token());
      } else {
        this->keep_result_of(*body_.write(), pool_token);
      }
    });
    this->ending_.write().error = error;
    if (!this->repeats()) {
      this->ending_.write().phase = Phase::done;
      this->subject_.step("Future.WriteEnding", Phase::done);
      destroy_body();
    }
    return error;
  }

 protected:
  struct PassOnStop {
    FutureTask& task;
    void operator()() const noexcept { task.request_stop(); }
  };

 private:
  /// This object lasts as long as a husk or a future does, so it must not hold the space for much.
  static constexpr bool is_boxed = sizeof(Body) > 512;

  struct NoStopSource {
    void request_stop() noexcept {}
  };

  void destroy_body() noexcept final { body_.write().reset(); }
  void request_stop() noexcept final { stop_source_.request_stop(); }

  typename Sync::template Guarded<
      std::conditional_t<is_boxed, std::unique_ptr<Body>, std::optional<Body>>>
      body_;
  // A std::stop_source allocates, so only a body that can use one has one.
  CTLPOOL_NO_UNIQUE_ADDRESS std::conditional_t<TakesToken<Body>, StopSource, NoStopSource>
      stop_source_;
};

template <class Sync, class Result, class Body>
class QueuedTask final : public FutureTask<Sync, Result, Body> {
 public:
  template <class F>
  QueuedTask(PoolLink<Sync>& link, F&& body)
      : FutureTask<Sync, Result, Body>(Ref<PoolLink<Sync>>::to(link), std::forward<F>(body)) {}

 private:
  void leave_queue() noexcept override { this->link().take_back(nullptr); }
};

}  // namespace ctlpool::detail
