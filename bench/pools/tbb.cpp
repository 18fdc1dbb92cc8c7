// SPDX-License-Identifier: MIT
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "../fork_join.hpp"
#include "../workloads.hpp"

namespace {

class Adapter {
 public:
  /// By default oneTBB keeps a core for the caller and starts no more threads than cores. The
  /// constructor returns only once all the workers have been seen at the same time.
  explicit Adapter(std::size_t workers)
      : limit_(tbb::global_control::max_allowed_parallelism, workers + 1),
        arena_(static_cast<int>(workers), 0) {
    const auto together = std::make_shared<std::latch>(workers);
    for (std::size_t worker = 0; worker < workers; ++worker) {
      execute([together] { together->arrive_and_wait(); });
    }
    together->wait();
  }

  template <class F>
  void execute(F body) {
    arena_.enqueue(std::move(body));
  }

 private:
  tbb::global_control limit_;
  tbb::task_arena arena_;
};

/// The caller is one of the two threads.
struct ForkJoin {
  void enter(const std::function<void()>& body) { arena.execute(body); }
  static tbb::task_group group() { return {}; }
  template <class F>
  static void loop(std::size_t count, F body) {
    tbb::parallel_for(std::size_t{0}, count, body);
  }

  tbb::task_arena arena{2};
};

const bool added = bench::add_workloads<Adapter>() && bench::add_fork_join_workloads<ForkJoin>();

}  // namespace
