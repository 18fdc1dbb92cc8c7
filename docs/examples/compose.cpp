// SPDX-License-Identifier: MIT
#include <ctlpool/compose.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

using namespace ctlpool;
using namespace std::chrono_literals;

Future<std::size_t> total_length(ThreadPool& pool, std::vector<std::string> names) {
  std::vector<Future<std::size_t>> lengths;
  for (const std::string& name : names) {
    lengths.push_back(pool.submit([name] { return "the text of " + name; })
                          .then(pool, [](const std::string& text) { return text.size(); })
                          .recover(pool, [](std::exception_ptr) { return std::size_t{0}; }));
  }
  const std::vector<std::size_t> all = co_await when_all(std::move(lengths));
  co_return parallel_reduce(pool, all, std::size_t{0}, std::identity(), std::plus());
}

int main() {
  ThreadPool pool({.core_size = 2, .finish_follow_ups = true});
  const std::size_t length = total_length(pool, {"a", "bc"}).get();

  TaskGroup group(pool);
  group.run([](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
  });
  if (!group.wait_for(10ms)) group.cancel();  // the pool's other work goes on
  group.wait();

  std::vector<int> squares(100);
  parallel_for(pool, 0U, 100U, [&](unsigned i) { squares[i] = static_cast<int>(i * i); });
  std::cout << length << ' ' << squares.back() << '\n';
  return length == 27 && squares.back() == 9801 ? 0 : 1;
}
