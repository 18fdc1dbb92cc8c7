// SPDX-License-Identifier: MIT
#include <ctlpool/ctlpool.hpp>
#include <functional>
#include <iostream>
#include <latch>
#include <vector>

using namespace ctlpool;
using namespace std::chrono_literals;

int fibonacci(ThreadPool& pool, int n) {
  if (n < 2) return n;
  Future<int> first = pool.submit([&pool, n] { return fibonacci(pool, n - 1); });
  return fibonacci(pool, n - 2) + first.get();  // runs `first` here if it has not started
}

void cancel_two(ThreadPool& pool) {
  std::latch started(1);
  Future<int> running = pool.submit([&](const std::stop_token& stop) {
    started.count_down();
    while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
    return -1;
  });
  Future<int> queued = pool.submit([] { return 1; });
  started.wait();

  queued.cancel();   // true: it will never run, and its captures are gone
  running.cancel();  // false: it is only asked to stop
  std::cout << running.get() << '\n';
  try {
    queued.get();
  } catch (const CancelledError& error) {
    std::cout << error.what() << '\n';
  }
}

void batches(ThreadPool& pool) {
  const std::vector<std::function<int()>> mirrors{[]() -> int { throw std::runtime_error("down"); },
                                                  [] { return 200; }};
  const int first_answer = pool.invoke_any(mirrors, 30s);
  const std::vector<Future<int>> all = pool.invoke_all(mirrors);
  std::cout << first_answer << ' ' << all[1].get() << '\n';
}

int main() {
  ThreadPool pool(presets::single_thread());
  std::cout << pool.submit([&] { return fibonacci(pool, 15); }).get() << '\n';
  cancel_two(pool);
  batches(pool);
}
