// SPDX-License-Identifier: MIT
#include <ctlpool/compose.hpp>

#include "../fork_join.hpp"

namespace {

struct ForkJoin {
  void enter(const std::function<void()>& body) { pool.submit(body).get(); }
  ctlpool::TaskGroup group() { return ctlpool::TaskGroup(pool); }
  template <class F>
  void loop(std::size_t count, F body) {
    ctlpool::parallel_for(pool, std::size_t{0}, count, body);
  }
  template <class F>
  void plain_loop(std::size_t count, F body) {
    loop(count, body);
  }
  long sum(const std::vector<long>& values) {
    return ctlpool::parallel_reduce(pool, values, 0L, std::identity(), std::plus<>());
  }

  ctlpool::ThreadPool pool{ctlpool::presets::fixed(2)};
};

const bool added = bench::add_fork_join_workloads<ForkJoin>();

}  // namespace
