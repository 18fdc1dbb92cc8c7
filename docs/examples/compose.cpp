// SPDX-License-Identifier: MIT
#include <algorithm>
#include <array>
#include <ctlpool/compose.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <string_view>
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

void share_a_result(ThreadPool& pool) {
  const Future<std::string> page = pool.submit([] { return std::string("text"); }).share();
  const Future<std::size_t> size =
      page.then(pool, [](const std::string& all) { return all.size(); });
  const auto [text, length] = when_all(page, size).get();
  std::cout << text << ' ' << length << '\n';
}

void stop_a_group(ThreadPool& pool) {
  TaskGroup group(pool);
  group.run([](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
  });
  if (!group.wait_for(10ms)) group.cancel();  // the pool's other work goes on
  group.wait();
}

using Counts = std::array<std::size_t, 256>;

Counts histogram(ThreadPool& pool, std::string_view text) {
  const auto count = [text](std::size_t begin, std::size_t end) {
    Counts counts{};
    for (const char byte : text.substr(begin, end - begin))
      ++counts[static_cast<unsigned char>(byte)];
    return counts;
  };
  const auto add = [](Counts sum, const Counts& more) {
    std::transform(sum.begin(), sum.end(), more.begin(), sum.begin(), std::plus());
    return sum;
  };
  return parallel_reduce_blocks(pool, 0U, text.size(), Counts{}, count, add);
}

int main() {
  ThreadPool pool({.core_size = 2, .finish_follow_ups = true});
  std::cout << total_length(pool, {"a", "bc"}).get() << '\n';
  share_a_result(pool);
  stop_a_group(pool);

  std::vector<int> squares(100);
  parallel_for(pool, 0U, 100U, [&](unsigned i) { squares[i] = static_cast<int>(i * i); });
  std::cout << squares.back() << ' ' << histogram(pool, "banana")['a'] << '\n';
}
