// SPDX-License-Identifier: MIT
// docs/examples/first_pool.cpp with the standard library alone: the yardstick for compile time.
#include <future>
#include <iostream>

int main() {
  const std::future<void> forgotten = std::async(std::launch::async, [] {});
  std::future<int> answer = std::async(std::launch::async, [] { return 6 * 7; });
  std::cout << answer.get() << '\n';
}
