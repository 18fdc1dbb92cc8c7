// SPDX-License-Identifier: MIT
// The public ThreadPool, as users get it.
#include <ctlpool/ctlpool.hpp>

#include "../workloads.hpp"

namespace {

class Adapter {
 public:
  explicit Adapter(const ctlpool::Options& options) : pool_(options) {
    pool_.prestart_all_core_threads();
  }
  explicit Adapter(std::size_t workers) : Adapter(ctlpool::presets::fixed(workers)) {}
  Adapter(std::size_t workers, std::size_t capacity)
      : Adapter(ctlpool::Options{.core_size = workers,
                                 .queue = ctlpool::Queue::bounded(capacity),
                                 .rejection = ctlpool::Rejection::block}) {}

  template <class F>
  void execute(F body) {
    pool_.execute(std::move(body));
  }

  template <class F>
  int call(F body) {
    return pool_.submit(std::move(body)).get();
  }

 private:
  ctlpool::ThreadPool pool_;
};

bool add_own_workloads() {
  bench::add("cached", [] {
    Adapter pool(ctlpool::presets::cached());
    return bench::throughput(pool, 1, 100'000);
  });
  bench::add("hash_elastic", [] {
    Adapter pool(ctlpool::presets::bounded_elastic(32, 100'000));
    return bench::hash_tree(pool);
  });
  bench::add("paced_idle_spin", [] {
    Adapter pool(ctlpool::Options{.core_size = 2, .idle_spin = std::chrono::milliseconds(1)});
    return bench::paced(pool, bench::paced_gap, 2000, 0.5);
  });
  return true;
}

const bool added =
    bench::add_workloads<Adapter>() && bench::add_busy_workloads<Adapter>() && add_own_workloads();

}  // namespace
