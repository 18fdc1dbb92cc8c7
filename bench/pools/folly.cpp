// SPDX-License-Identifier: MIT
#include <folly/executors/CPUThreadPoolExecutor.h>
#include <folly/executors/task_queue/LifoSemMPMCQueue.h>
#include <folly/futures/Future.h>

#include "../workloads.hpp"

namespace {

class Adapter {
  using Executor = folly::CPUThreadPoolExecutor;
  using BlockingQueue =
      folly::LifoSemMPMCQueue<Executor::CPUTask, folly::QueueBehaviorIfFull::BLOCK>;

 public:
  explicit Adapter(std::size_t workers) : executor_(std::pair(workers, workers)) {}
  Adapter(std::size_t workers, std::size_t capacity)
      : executor_(std::pair(workers, workers), std::make_unique<BlockingQueue>(capacity)) {}

  template <class F>
  void execute(F body) {
    executor_.add(std::move(body));
  }

  template <class F>
  int call(F body) {
    return folly::via(&executor_, std::move(body)).get();
  }

 private:
  Executor executor_;
};

const bool added = bench::add_workloads<Adapter>();

}  // namespace
