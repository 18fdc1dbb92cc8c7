// SPDX-License-Identifier: MIT
// What is fixed when a pool is made, and how its hooks are called.
#pragma once

#include <cstdio>
#include <exception>
#include <functional>
#include <string>

#include "../core/thread.hpp"
#include "errors.hpp"

namespace ctlpool::detail {

struct Settings {
  bool threads_first = false;
  bool measure_time = false;
  std::string name;  // empty: leave the threads' names alone
  ThreadSetup thread;
  std::function<void(std::exception_ptr)> on_error;
  std::function<void()> before_execute;
  std::function<void(std::exception_ptr)> after_execute;
  std::function<void()> on_terminated;
  std::function<void()> on_thread_start;
  std::function<void()> on_thread_exit;

  /// Tells on_error. If there is none, or it throws, stderr gets a line.
  [[gnu::cold, gnu::noinline]] void report(const std::exception_ptr& error) const noexcept {
    if (!on_error) return print("unhandled error", error);
    if (const std::exception_ptr own = capture([&] { on_error(error); })) {
      print("unhandled error", error);
      print("on_error threw", own);
    }
  }

  /// A hook that throws is reported and changes nothing else.
  template <class Hook, class... Arguments>
  void call_hook(const Hook& hook, const Arguments&... arguments) const noexcept {
    if (!hook) return;
    if (const std::exception_ptr error = capture([&] { hook(arguments...); })) report(error);
  }

 private:
  static void print(const char* what_happened, const std::exception_ptr& error) noexcept {
    with_description(error, [&](const char* text) {
      std::fprintf(stderr, "ctlpool: %s: %s\n", what_happened, text);
    });
  }
};

}  // namespace ctlpool::detail
