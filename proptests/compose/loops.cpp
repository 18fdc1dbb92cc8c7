// SPDX-License-Identifier: MIT
// parallel_for and parallel_reduce.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <ctlpool/compose.hpp>
#include <functional>
#include <latch>
#include <limits>
#include <list>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/any_pool.hpp"

namespace test::loops {

using Catch::Matchers::ContainsSubstring;
using Iteration = std::function<void(int)>;

TEST_CASE("A loop visits each index once, nested and in any pool", "[loops]") {
  ThreadPool pool(any_pool());
  const std::size_t width = GENERATE(0U, 1U, 7U, 300U);
  std::vector<std::atomic<int>> visits(5 * width);
  anywhere(pool, [&] {
    parallel_for(pool, 0, 5U, [&](std::size_t row) {
      parallel_for(pool, 0, width, [&](std::size_t column) { ++visits[row * width + column]; });
    });
  });
  CHECK(std::all_of(visits.begin(), visits.end(), [](const auto& count) { return count == 1; }));
}

TEMPLATE_TEST_CASE("A loop reaches the ends of any integer type", "[loops]", std::int8_t,
                   std::uint64_t) {
  using Limits = std::numeric_limits<TestType>;
  ThreadPool pool(presets::fixed(2));
  const auto count = [&](TestType first, TestType last) {
    return parallel_reduce(
        pool, first, last, 0, [=](TestType at) { return at >= first && at < last ? 1 : 1000; },
        std::plus());
  };
  const TestType first = std::is_signed_v<TestType> ? Limits::min() : Limits::max() - 255;
  CHECK(count(first, Limits::max()) == 255);
  CHECK(count(Limits::max(), first) == 0);
}

TEST_CASE("Loops take any range, and a reduction keeps its order", "[loops]") {
  ThreadPool pool(presets::fixed(3));
  std::vector<int> numbers(1000);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (int time = 0; time < 50; ++time) parallel_for(pool, numbers, [](int& number) { ++number; });
  const std::list<int> listed(numbers.begin(), numbers.end());
  std::string expected = ">";
  for (int number = 50; number < 1050; ++number) expected += std::to_string(number);
  const auto text = [](int number) { return std::to_string(number); };
  CHECK(parallel_reduce(pool, listed, std::string(">"), text, std::plus()) == expected);
}

TEST_CASE("A loop runs on two threads at once, and ends at an exception", "[loops]") {
  ThreadPool pool(presets::fixed(2));
  std::latch both(2);
  parallel_for(pool, 0, 2, [&](int) { both.arrive_and_wait(); });
  const auto fails = [](std::uint64_t) { throw std::runtime_error("no"); };
  CHECK_THROWS_WITH(parallel_for(pool, std::uint64_t{0}, UINT64_MAX, fails), "no");
}

TEST_CASE("Bounds of mixed sign do not wrap", "[loops]") {
  ThreadPool pool(presets::fixed(2));
  std::atomic<std::int64_t> sum{0};
  const auto adds = [&](std::int64_t at) { sum += at; };
  CHECK_THROWS_WITH(parallel_for(pool, -2, 3U, adds), ContainsSubstring("unsigned"));
  parallel_for(pool, 3U, -2, adds);
  CHECK(sum == 0);
  parallel_for(pool, std::int64_t{-3}, 3U, adds);
  CHECK(sum == -3);
}

TEST_CASE("A loop that has ended takes no room in a bounded queue", "[loops]") {
  ThreadPool pool({.core_size = 4, .queue = Queue::bounded(3)});
  const Gate gate;
  gate.occupy(pool, 4);
  parallel_for(pool, 0, 100, Iteration([](int) {}));
  CHECK(pool.stats().queued == 0);
  for (int i = 0; i < 3; ++i) CHECK(pool.try_execute(nothing));
}

/// Too large to be kept in place. Each has a share of `census`.
struct Accumulator {
  std::shared_ptr<int> census;
  std::array<double, 40> sums{};
};

TEST_CASE("A reduction keeps few results at once, and groups them alike on any pool", "[loops]") {
  const auto census = std::make_shared<int>();
  std::atomic<bool> kept_many{false};
  const auto sum_on = [&](std::size_t workers) {
    ThreadPool pool(presets::fixed(workers));
    const auto map = [&](int at) { return Accumulator{census, {1.0 / (at + 1)}}; };
    const auto combine = [&](Accumulator left, const Accumulator& right) {
      if (census.use_count() > 60) kept_many = true;
      left.sums[0] += right.sums[0];
      return left;
    };
    return parallel_reduce(pool, 0, 10'000, Accumulator(), map, combine).sums[0];
  };
  const double sum = sum_on(1);
  CHECK((sum > 9.78 && sum < 9.79));
  CHECK(sum_on(2) == sum);
  CHECK(sum_on(3) == sum);
  CHECK_FALSE(kept_many);
}

void nest_loops(ThreadPool& pool) {
  parallel_for(pool, 0, 2, Iteration([&](int at) {
                 if (at == 0) nest_loops(pool);
               }));
}

TEST_CASE("Loops that nest too deeply get an error that names the limit", "[loops]") {
  ThreadPool pool(presets::single_thread());
  CHECK_THAT(message_of<std::length_error>([&] { anywhere(pool, [&] { nest_loops(pool); }); }),
             ContainsSubstring("nested too deeply: the limit is a stack of"));
}

TEST_CASE("Blocks are not empty, and cover the range once", "[loops]") {
  ThreadPool pool(any_pool());
  const int size = GENERATE(0, 1, 255, 5000);
  std::vector<int> visits(static_cast<std::size_t>(size));
  anywhere(pool, [&] {
    parallel_for_blocks(pool, -7, size - 7, [&](int begin, int end) {
      if (begin >= end) throw std::logic_error("an empty block");
      for (; begin != end; ++begin) ++visits.at(static_cast<std::size_t>(begin) + 7);
    });
  });
  CHECK(std::ranges::count(visits, 1) == size);
}

TEST_CASE("A reduction by blocks joins them in order, and alike on any pool", "[loops]") {
  const auto on = [](std::size_t workers, int size) {
    ThreadPool pool({.core_size = workers});
    const auto block = [](int begin, int end) {
      return std::to_string(begin) + '-' + std::to_string(end);
    };
    const auto nest = [](const std::string& left, const std::string& right) {
      return '(' + left + ' ' + right + ')';
    };
    return parallel_reduce_blocks(pool, 0, size, std::string("first"), block, nest);
  };
  CHECK(on(2, 0) == "first");
  CHECK(on(2, 3) == "(first ((0-1 1-2) 2-3))");
  CHECK(on(1, 10'000) == on(3, 10'000));
}

TEST_CASE("A loop's function that has state of its own is not copied", "[loops]") {
  struct Marks {
    void operator()(int at) const { marks.at(static_cast<std::size_t>(at)) = 1; }
    mutable std::array<int, 2> marks{};
  } plain;
  ThreadPool pool({.core_size = 1});
  parallel_for(pool, 0, 2, plain);
  CHECK(plain.marks == std::array{1, 1});
  auto changing = [marks = std::array<int, 3>{}](int at) mutable {
    return ++marks.at(static_cast<std::size_t>(at));
  };
  parallel_for(pool, 0, 2, changing);
  CHECK(changing(1) == 2);
}

}  // namespace test::loops
