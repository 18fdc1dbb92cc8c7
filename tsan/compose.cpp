// SPDX-License-Identifier: MIT
// Composed futures, groups, loops and the Asio adapter, for ThreadSanitizer.
#include <unistd.h>

#include <array>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <cstddef>
#include <ctlpool/adapters/asio.hpp>
#include <iostream>
#include <latch>
#include <string>
#include <thread>

#include "../proptests/support/graph.hpp"
#include "dice.hpp"
#include "ledger.hpp"
#include "plan.hpp"

namespace {

using namespace ctlpool;
using stress::expect;
using test::graph::Recipe;

/// Plain data, which only the groups order.
int fibonacci(ThreadPool& pool, int n) {
  if (n < 2) return n;
  int first = 0;
  TaskGroup group(pool);
  group.run([&] { first = fibonacci(pool, n - 1); });
  const int second = fibonacci(pool, n - 2);
  group.wait();
  return first + second;
}

void race_groups(ThreadPool& pool) {
  std::array<int, 300> values{};
  parallel_for(pool, std::size_t{0}, values.size(),
               [&](std::size_t at) { values[at] = at % 100 == 0 ? fibonacci(pool, 8) : 1; });
  expect(parallel_reduce(pool, values, 0, std::identity(), std::plus()) == 297 + 3 * 21,
         "loops and groups run each task once");
}

/// The strand is all that orders its handlers, from two threads and from Asio's own.
void race_handlers(ThreadPool& pool) {
  constexpr int each = 10;
  const auto strand = asio::make_strand(AsioExecutor(pool));
  const auto left = std::make_shared<std::latch>(2 * each + 1);
  int runs = 0;
  const auto count = [&runs, left] {
    ++runs;
    left->count_down();
  };
  const auto posts = [&] {
    for (int i = 0; i < each; ++i)
      asio::post(strand, [strand, count] { asio::post(strand, count); });
  };
  asio::steady_timer timer(strand, std::chrono::microseconds(50));
  timer.async_wait([count](asio::error_code) { count(); });
  const std::jthread other(posts);
  posts();
  left->wait();
  expect(runs == 2 * each + 1, "a strand runs each handler once");
}

}  // namespace

int main(int argc, char** argv) {
  const stress::Plan plan = stress::read_plan(argc, argv, {.tasks = 8'000, .longest_round = 0});
  std::cout << "--tasks " << plan.tasks << " --seed " << plan.seed << std::endl;
  stress::Dice dice(plan.seed);
  for (std::size_t tasks = 0; tasks < plan.tasks;) {
    alarm(120);  // a round that hangs ends the process
    const Recipe recipe = test::graph::random_recipe([&](std::size_t n) { return dice.below(n); });
    const std::string fault = test::graph::Graph(recipe).play();
    expect(fault.empty(), fault.c_str());
    tasks += recipe.nodes.size();
    if (!dice.one_in(4)) continue;
    ThreadPool pool(
        {.core_size = recipe.workers, .queue = recipe.queue, .rejection = recipe.policy});
    race_groups(pool);
    race_handlers(pool);
  }
}
