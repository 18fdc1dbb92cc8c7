// SPDX-License-Identifier: MIT
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/task_group.h>

#include <numeric>

#include "../fork_join.hpp"

namespace {

/// The caller is one of the two threads.
struct ForkJoin {
  using Block = tbb::blocked_range<std::size_t>;

  static void enter(const std::function<void()>& body) { body(); }
  static tbb::task_group group() { return {}; }
  template <class F>
  static void loop(std::size_t count, F body) {
    tbb::parallel_for(std::size_t{0}, count, body);
  }
  template <class F>
  static void plain_loop(std::size_t count, F body) {
    tbb::parallel_for(Block(0, count), [body](const Block& block) {
      const F own = body;
      for (std::size_t at = block.begin(), end = block.end(); at < end; ++at) own(at);
    });
  }
  static long sum(const std::vector<long>& values) {
    const auto add = [&](const Block& block, long before) {
      return std::accumulate(values.data() + block.begin(), values.data() + block.end(), before);
    };
    return tbb::parallel_reduce(Block(0, values.size()), 0L, add, std::plus<>());
  }

  tbb::global_control limit{tbb::global_control::max_allowed_parallelism, 2};
};

const bool added = bench::add_fork_join_workloads<ForkJoin>();

}  // namespace
