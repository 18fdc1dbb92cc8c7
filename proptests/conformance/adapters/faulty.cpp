// SPDX-License-Identifier: MIT
// The kit's own test: a small correct pool into which $FAULT plants one mistake, so that each
// scenario is seen to fail. Its workers end as soon as the queue is empty.
#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <future>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "kit/adapter.hpp"

namespace {

bool has(std::string_view fault) {
  const char* planted = std::getenv("FAULT");
  return planted != nullptr && planted == fault;
}

class FaultyPool : public conformance::Pool {
 public:
  explicit FaultyPool(conformance::Shape shape) : shape_(std::move(shape)) {
    if (has("one_too_many")) ++shape_.max;
    if (has("never_grows")) shape_.max = std::max(shape_.core, 1U);
  }

  bool execute(conformance::Task task) override {
    std::unique_lock lock(mutex_);
    if (state_ != 0) return false;
    if (has("runs_twice")) queue_.push_back(task);
    has("last_in_first_out") ? queue_.push_front(std::move(task))
                             : queue_.push_back(std::move(task));
    if (permits_ >= shape_.max) return true;
    ++permits_;
    // After a failed start, the tasks that counted on this permit are owed another try.
    if (!start_worker(lock) && (has("jdk_hole") || !start_worker(lock))) {
      if (!has("keeps_permit")) --permits_;
    }
    return true;
  }

  void shutdown() override { advance(1); }

  std::size_t shutdown_now() override {
    advance(2);
    const std::lock_guard lock(mutex_);
    if (has("forgets_futures")) forgotten_ = queue_;
    return std::exchange(queue_, {}).size() + (has("miscounts") ? 1 : 0);
  }

  void join() override {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return permits_ == 0; });
    for (std::thread& thread : threads_) has("detaches") ? thread.detach() : thread.join();
    if (threads_.empty() && has("waits_for_no_worker")) idle_.wait(lock, [] { return false; });
    shape_.on_terminated();
    if (has("hook_twice")) shape_.on_terminated();
    state_ = 3;
  }

  std::function<void()> submit(conformance::Task task) override {
    const auto packaged = std::make_shared<std::packaged_task<void()>>(std::move(task));
    const std::shared_future<void> future = packaged->get_future();
    execute([packaged] { (*packaged)(); });
    return [future] { future.wait(); };
  }

  void resize(unsigned /*core*/, unsigned max) override {
    const std::lock_guard lock(mutex_);
    shape_.max = max;
  }

  void wait_idle() override {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return permits_ == 0 || has("idle_at_once"); });
  }

  int state() override {
    const std::lock_guard lock(mutex_);
    return state_;
  }

 private:
  void advance(int target) {
    const std::lock_guard lock(mutex_);
    state_ = has("state_falls") ? target : std::max(state_, target);
  }

  bool start_worker(std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    const bool may_start = returns(shape_.before_thread_start);
    lock.lock();
    if (may_start) threads_.emplace_back([this] { work(); });
    return may_start;
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (!queue_.empty()) {
      conformance::Task task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      if (!returns(task) && has("crashes_on_throw")) std::abort();
      task = nullptr;
      lock.lock();
    }
    if (!has("stays_asleep")) --permits_;
    idle_.notify_all();
  }

  static bool returns(const conformance::Task& task) {
    try {
      task();
      return true;
    } catch (...) {
      return false;
    }
  }

  conformance::Shape shape_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<conformance::Task> queue_;
  std::deque<conformance::Task> forgotten_;
  std::vector<std::thread> threads_;
  unsigned permits_ = 0;
  int state_ = 0;  // running, shut down, stopped, terminated
};

}  // namespace

conformance::Adapter conformance::adapter() {
  using enum Feature;
  return {.supports = {refusal, reentrant, throwing_tasks, shutdown_now, futures, resize, state,
                       elastic, threads_first, start_failure, termination_hook, concurrent_resize,
                       wait_idle},
          .make_pool = [](const Shape& shape) { return std::make_unique<FaultyPool>(shape); }};
}
