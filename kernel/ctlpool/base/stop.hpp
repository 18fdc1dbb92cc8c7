// SPDX-License-Identifier: MIT
// std::stop_token, where there is one. libc++ before 20 hides it behind -fexperimental-library;
// without it everything works except that a task cannot take a token.
#pragma once

#include <type_traits>
#include <version>

#ifdef __cpp_lib_jthread
#include <stop_token>
#endif

namespace ctlpool::detail {

#ifdef __cpp_lib_jthread
using StopToken = std::stop_token;
using StopSource = std::stop_source;
template <class Callback>
using StopCallback = std::stop_callback<Callback>;
#else
struct StopToken {
  [[nodiscard]] static bool stop_requested() noexcept { return false; }
};
struct StopSource {
  [[nodiscard]] StopToken get_token() const noexcept { return {}; }
  void request_stop() noexcept {}
};
template <class Callback>
struct StopCallback {
  StopCallback(const StopToken& /*token*/, Callback /*callback*/) noexcept {}
};
#endif

template <class Body>
concept TakesToken = std::is_invocable_v<Body&, const StopToken&>;

/// Calls a task's body, with the token if it takes one.
template <class Body>
decltype(auto) call(Body& body, [[maybe_unused]] const StopToken& token) {
  if constexpr (TakesToken<Body>) {
    return body(token);
  } else {
    return body();
  }
}

template <class Result>
struct CallOnce {
  template <class Body>
  static Result of(Body& body, const StopToken& token) {
    return call(body, token);
  }
};

/// The same for a body that is destroyed afterwards, and may be moved from. See future.hpp.
template <class Body>
decltype(auto) call_once(Body& body, const StopToken& token) {
  if constexpr (std::is_move_constructible_v<Body>) {
    return CallOnce<decltype(call(body, token))>::of(body, token);
  } else {
    return call(body, token);
  }
}

}  // namespace ctlpool::detail
