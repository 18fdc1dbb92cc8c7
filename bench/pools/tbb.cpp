// SPDX-License-Identifier: MIT
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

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

const bool added = bench::add_workloads<Adapter>();

}  // namespace
