// SPDX-License-Identifier: MIT
// The pool that is written in an afternoon, with three of the usual mistakes for the kit to find.
#include <condition_variable>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

#include "kit/adapter.hpp"

class NaivePool : public conformance::Pool {
 public:
  explicit NaivePool(const conformance::Shape& shape) {
    for (unsigned i = 0; i < shape.max; ++i) workers_.emplace_back([this] { work(); });
  }

  bool execute(conformance::Task task) override {
    const std::lock_guard lock(mutex_);
    tasks_.push(std::move(task));  // Mistake: even when no worker is left to run it.
    changed_.notify_one();
    return true;
  }

  void shutdown() override {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }

  void join() override {
    for (std::thread& worker : workers_) worker.join();
  }

 private:
  void work() {
    conformance::Task task;
    while (true) {
      {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
        if (stopping_) return;             // Mistake: the queue may hold accepted tasks.
        task = std::move(tasks_.front());  // Mistake: destroys the last task under the lock.
        tasks_.pop();
      }
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::queue<conformance::Task> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

conformance::Adapter conformance::adapter() {
  return {.supports = {Feature::refusal, Feature::reentrant},
          .make_pool = [](const Shape& shape) { return std::make_unique<NaivePool>(shape); }};
}
