// SPDX-License-Identifier: MIT
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "../pool/errors.hpp"
#include "../pool/settings.hpp"
#include "thread_pool.hpp"

namespace ctlpool {
namespace detail {

template <class Executor>
class ResumeOn {
 public:
  explicit ResumeOn(Executor& pool) noexcept : pool_(pool) {}

  [[nodiscard]] bool await_ready() const noexcept { return false; }

  /// Once the resumer has been moved, the coroutine may have run and this object may be gone.
  void await_suspend(std::coroutine_handle<> coroutine) {
    Resumer resumer(coroutine, was_dropped_);
    const std::exception_ptr error = capture([&] { pool_.execute(std::move(resumer)); });
    if (!error) return;
    if (resumer.disarm()) std::rethrow_exception(error);
    // A rejection handler took the task and then threw. The coroutine may since have destroyed the
    // pool, so this goes to stderr and not to its on_error.
    Settings().report(error);
  }

  void await_resume() const {
    if (was_dropped_) raise(CancelledError(CancelReason::dropped));
  }

 private:
  /// Resumes exactly once: when it is run, or else when it is destroyed.
  class Resumer {
   public:
    Resumer(std::coroutine_handle<> coroutine, bool& was_dropped) noexcept
        : coroutine_(coroutine), was_dropped_(&was_dropped) {}
    Resumer(Resumer&& other) noexcept
        : coroutine_(std::exchange(other.coroutine_, nullptr)), was_dropped_(other.was_dropped_) {}
    Resumer& operator=(Resumer&&) = delete;
    ~Resumer() {
      if (!coroutine_) return;
      *was_dropped_ = true;
      coroutine_.resume();
    }

    void operator()() { std::exchange(coroutine_, nullptr).resume(); }
    bool disarm() noexcept { return static_cast<bool>(std::exchange(coroutine_, nullptr)); }

   private:
    std::coroutine_handle<> coroutine_;
    bool* was_dropped_;
  };

  Executor& pool_;
  bool was_dropped_ = false;
};

}  // namespace detail

/// `co_await resume_on(pool)` goes on as a task of `pool`, under its rejection policy. If the task
/// is refused the co_await throws RejectedError; if it is dropped, CancelledError, on the thread
/// that dropped it.
template <class Sync>
[[nodiscard]] detail::ResumeOn<BasicThreadPool<Sync>> resume_on(
    BasicThreadPool<Sync>& pool) noexcept {
  return detail::ResumeOn<BasicThreadPool<Sync>>(pool);
}

}  // namespace ctlpool
