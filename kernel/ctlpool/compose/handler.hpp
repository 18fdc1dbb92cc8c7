// SPDX-License-Identifier: MIT
// The user's function in a continuation, behind one virtual call. That call is all that is compiled
// for each function; the rest is compiled once for each type of argument and result.
#pragma once

#include <type_traits>
#include <utility>

#include "../base/stop.hpp"

namespace ctlpool::detail {

/// The argument that a Future<void> gives, and that is left out of the call.
struct NoValue {};

/// Where a function takes the stop token. One that can do without it gets none.
enum class TokenAt : unsigned char { nowhere, start, end, wrong_call };

template <class F, class... Value>
constexpr TokenAt token_at() noexcept {
  if constexpr (std::is_invocable_v<F&, Value...>) {
    return TokenAt::nowhere;
  } else if constexpr (std::is_invocable_v<F&, Value..., const StopToken&>) {
    return TokenAt::end;
  } else {
    return std::is_invocable_v<F&, const StopToken&, Value...> ? TokenAt::start
                                                               : TokenAt::wrong_call;
  }
}

template <class F, class Argument>
inline constexpr TokenAt token_in = token_at<F, Argument>();
template <class F>
inline constexpr TokenAt token_in<F, NoValue> = token_at<F>();

template <class Argument, class F>
decltype(auto) handle(F& function, [[maybe_unused]] Argument&& value,
                      [[maybe_unused]] const StopToken& token) {
  constexpr TokenAt place = token_in<F, Argument>;
  if constexpr (std::is_same_v<Argument, NoValue> && place == TokenAt::nowhere) {
    return function();
  } else if constexpr (std::is_same_v<Argument, NoValue>) {
    return function(token);
  } else if constexpr (place == TokenAt::nowhere) {
    return function(std::forward<Argument>(value));
  } else if constexpr (place == TokenAt::end) {
    return function(std::forward<Argument>(value), token);
  } else {
    return function(token, std::forward<Argument>(value));
  }
}

template <class F, class Argument>
using HandledAs = std::remove_cv_t<decltype(handle<Argument>(
    std::declval<F&>(), std::declval<Argument>(), std::declval<const StopToken&>()))>;

template <class Result, class Argument>
class Handler {
 public:
  explicit Handler(TokenAt place) noexcept : takes_token(place != TokenAt::nowhere) {}
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;
  virtual ~Handler() = default;

  virtual Result call(Argument&& value, const StopToken& token) = 0;

  const bool takes_token;
};

template <class F, class Argument>
class HandlerOf final : public Handler<HandledAs<F, Argument>, Argument> {
  using Result = HandledAs<F, Argument>;

 public:
  template <class From>
  HandlerOf(std::in_place_t /*tag*/, From&& function)
      : Handler<Result, Argument>(token_in<F, Argument>), function_(std::forward<From>(function)) {}

  Result call(Argument&& value, const StopToken& token) override {
    return handle<Argument>(function_, std::forward<Argument>(value), token);
  }

 private:
  F function_;
};

}  // namespace ctlpool::detail
