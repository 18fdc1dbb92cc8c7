// SPDX-License-Identifier: MIT
// For an overload that only explains a wrong call, in one message.
#pragma once

namespace ctlpool::detail {

/// False, but not before the overload is chosen.
template <class...>
inline constexpr bool is_right_call = false;

/// What it returns, so that no second message follows the first.
struct WrongCall {
  template <class T>
  operator T() const;
  WrongCall get();
};

}  // namespace ctlpool::detail
