// SPDX-License-Identifier: MIT
// The same job as first_task.cpp with the standard library alone: the yardstick for compile time.
#include <cstdio>
#include <future>
#include <thread>

int main() {
  std::packaged_task<int()> task([] { return 6 * 7; });
  std::future<int> answer = task.get_future();
  std::thread worker(std::move(task));
  std::printf("%d\n", answer.get());
  worker.join();
}
