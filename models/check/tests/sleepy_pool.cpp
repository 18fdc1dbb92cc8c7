// SPDX-License-Identifier: MIT
// A pool for the review command's test. Under $FAULTY it has two lost wake-ups whose windows are a
// few instructions wide.
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "kit/adapter.hpp"

class SleepyPool : public conformance::Pool {
 public:
  explicit SleepyPool(const conformance::Shape& shape) {
    for (unsigned i = 0; i < shape.max; ++i) workers_.emplace_back([this] { work(); });
  }

  bool execute(conformance::Task task) override {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    ++unfinished_;
    has_had_work_ = true;
    has_work_.notify_one();
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!faulty_ || has_had_work_) lock.lock();
    closed_ = true;
    has_work_.notify_all();
  }

  void join() override {
    for (std::thread& worker : workers_) worker.join();
  }

  void wait_idle() override {
    std::unique_lock lock(mutex_);
    is_idle_.wait(lock, [this] { return unfinished_ == 0; });
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [this] { return closed_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const conformance::Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
      if (--unfinished_ == 0) faulty_ ? is_idle_.notify_one() : is_idle_.notify_all();
    }
  }

  const bool faulty_ = std::getenv("FAULTY") != nullptr;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable is_idle_;
  std::deque<conformance::Task> tasks_;
  unsigned unfinished_ = 0;
  std::atomic<bool> has_had_work_ = false;
  std::atomic<bool> closed_ = false;
  std::vector<std::thread> workers_;
};

conformance::Adapter conformance::adapter() {
  return {.supports = {Feature::wait_idle},
          .make_pool = [](const Shape& shape) { return std::make_unique<SleepyPool>(shape); }};
}
