// SPDX-License-Identifier: MIT
// The pool that everybody writes first: a mutex, conditions and a deque of std::function.
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "../workloads.hpp"

namespace {

class Adapter {
 public:
  explicit Adapter(std::size_t workers, std::size_t capacity = SIZE_MAX) : capacity_(capacity) {
    while (threads_.size() < workers) threads_.emplace_back([this] { work(); });
  }

  ~Adapter() {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    has_task_.notify_all();
  }

  void execute(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return tasks_.size() < capacity_; });
    tasks_.push_back(std::move(task));
    lock.unlock();
    has_task_.notify_one();
  }

 private:
  void work() {
    for (;;) {
      std::unique_lock lock(mutex_);
      has_task_.wait(lock, [this] { return is_closing_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      if (capacity_ != SIZE_MAX) has_room_.notify_one();
      task();
    }
  }

  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable has_room_;
  std::deque<std::function<void()>> tasks_;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;
};

const bool added = bench::add_workloads<Adapter>() && bench::add_busy_workloads<Adapter>();

}  // namespace
