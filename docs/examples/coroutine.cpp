// SPDX-License-Identifier: MIT
#include <coroutine>
#include <ctlpool/ctlpool.hpp>
#include <iostream>

using namespace ctlpool;

/// resume_on works in a coroutine of any type, such as this one that nobody can wait for. With
/// <ctlpool/compose.hpp>, a coroutine may return a Future instead.
struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

Detached handle_request(ThreadPool& pool) {
  try {
    co_await resume_on(pool);
    std::cout << "on a worker\n";
  } catch (const RejectedError& error) {
    std::cout << to_string(error.reason()) << '\n';
  }
}

int main() {
  ThreadPool pool(presets::single_thread());
  handle_request(pool);
  pool.shutdown();
  pool.await_termination();
  handle_request(pool);
}
