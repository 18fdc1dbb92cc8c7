// SPDX-License-Identifier: MIT
#pragma once

#include <coroutine>
#include <exception>

namespace test {

/// A coroutine that starts at once, and frees its own frame.
struct Detached {
  struct promise_type {
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

}  // namespace test
