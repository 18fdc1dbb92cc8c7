// SPDX-License-Identifier: MIT
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include "../base/errors.hpp"
#include "callback.hpp"
#include "library_task.hpp"
#include "thread_pool.hpp"

namespace ctlpool {
namespace detail {

/// The promise of a coroutine that returns a Future derives from this.
template <class Sync>
class HasFuture {
 public:
  /// What the coroutine waits for becomes an input of that future. Null for any other coroutine.
  template <class AnyPromise>
  [[nodiscard]] static Waitable<Sync>* of(std::coroutine_handle<AnyPromise> coroutine) noexcept {
    if constexpr (std::is_base_of_v<HasFuture, AnyPromise>) return coroutine.promise().future_;
    return nullptr;
  }

 protected:
  Waitable<Sync>* future_ = nullptr;
};

/// The task that resumes a coroutine: when it is run, or else when it is dropped.
template <class Sync>
class Hop final : public LibraryTask<Sync> {
 public:
  Hop(PoolLink<Sync>& link, std::coroutine_handle<> coroutine, Waitable<Sync>* future)
      : LibraryTask<Sync>(link),
        coroutine_(coroutine),
        future_(future != nullptr ? Ref<Waitable<Sync>>::to(*future) : Ref<Waitable<Sync>>()) {}

  /// Whether the coroutine stays suspended. If so it may have run already, and be gone.
  template <class Shared>
  [[nodiscard]] bool offer_to(Shared& pool) {
    const Offering offering(*this);
    const std::exception_ptr error = capture([&] {
      if (future_) future_->inputs()->add(*this, [] {});
      const MovingSource source{this->entry.item};
      const bool blocks = pool.policy() == Rejection::block;
      Submitter<Sync>(pool, {}).dispatch(source, {.purpose = blocks ? &offering : nullptr});
      if (!this->entry.item || pool.admit_overflow(this->entry, {})) return;
      Submitter<Sync>(pool, {}).dispatch(source);
    });
    // Only an offer that has thrown still has its entry: otherwise that may be in any hands.
    if (error && this->entry.item) {
      this->refuse(CancelReason::dropped);
      std::rethrow_exception(error);
    }
    // A rejection handler took the task and then threw. The coroutine may since have destroyed the
    // pool, so this goes to stderr and not to its on_error.
    if (error) print_error("unhandled error", error);
    this->note_offered();
    return !offering.goes_on;
  }

  /// By the coroutine, as it goes on or is destroyed.
  void forget_coroutine() noexcept {
    if (!is_taken_.load() && !is_taken_.exchange(true)) this->abandon();
  }

  [[nodiscard]] bool was_dropped() const noexcept { return was_dropped_.read(); }

 private:
  struct Offering final : Presence<Sync>, Awaited {
    explicit Offering(const Hop& its) noexcept
        : Presence<Sync>(its.link(), Role::hopping), hop(its) {}

    /// A worker that waits for the hop makes no room for it, so then it goes to the overflow.
    [[nodiscard]] Needs needs() const noexcept override {
      is_awaited = is_awaited || hop.is_observed();
      return is_awaited ? Needs::nothing : Needs::no_worker;
    }

    const Hop& hop;
    mutable bool is_awaited = false;
    mutable bool goes_on = false;
  };

  /// A hop that is refused goes on inside its own co_await, so a loop of them would nest without
  /// end. Beyond `most_depth` it goes on when that call returns instead.
  bool goes_on_later(unsigned most_depth) const noexcept {
    const auto* offering =
        static_cast<Offering*>(Presence<Sync>::find(this->link(), Role::hopping, Role::hopping));
    if (offering == nullptr || &offering->hop != this) return false;
    return offering->goes_on = offering->depth() > most_depth;
  }

  std::exception_ptr perform(const StopToken& /*of_pool*/) noexcept override {
    if (!goes_on_later(most_nesting)) resume();
    return nullptr;
  }

  void destroy_body() noexcept override {
    was_dropped_.write() = true;
    if (goes_on_later(0) || is_taken_.load()) return;
    const auto schedule = [&] {
      Task body([kept = Ref<Hop>::to(*this)] { kept->resume(); });
      Callback<Sync>::make(this->link(), future_.get(), std::move(body))->schedule();
    };
    if (capture(schedule)) resume();
  }

  void resume() noexcept {
    if (!is_taken_.exchange(true)) coroutine_.resume();
  }

  const std::coroutine_handle<> coroutine_;
  const Ref<Waitable<Sync>> future_;
  typename Sync::template Atomic<bool> is_taken_{false};
  typename Sync::template Guarded<bool> was_dropped_;
};

template <class Sync>
class ResumeOn {
 public:
  explicit ResumeOn(BasicThreadPool<Sync>& pool) noexcept : pool_(pool) {}
  ResumeOn(const ResumeOn& other) noexcept : pool_(other.pool_) {}
  ResumeOn& operator=(const ResumeOn&) = delete;
  ~ResumeOn() {
    if (hop_) hop_->forget_coroutine();
  }

  [[nodiscard]] bool await_ready() const noexcept { return false; }

  /// Once the hop has been offered, both this object and the ThreadPool may be gone.
  template <class AnyPromise>
  bool await_suspend(std::coroutine_handle<AnyPromise> coroutine) {
    const auto kept = ExecutorAccess::keep(pool_);
    const Ref<Hop<Sync>> hop(new Hop<Sync>(*kept->link, coroutine, HasFuture<Sync>::of(coroutine)));
    hop_ = hop;
    return hop->offer_to(*kept);
  }

  void await_resume() const {
    if (hop_->was_dropped()) raise(CancelledError(CancelReason::dropped));
  }

 private:
  BasicThreadPool<Sync>& pool_;
  Ref<Hop<Sync>> hop_;
};

}  // namespace detail

/// `co_await resume_on(pool)` goes on as a task of `pool`, under its rejection policy. If the task
/// is refused the co_await throws RejectedError; if it is dropped, CancelledError, on the thread
/// that dropped it.
template <class Sync>
[[nodiscard]] detail::ResumeOn<Sync> resume_on(BasicThreadPool<Sync>& pool) noexcept {
  return detail::ResumeOn<Sync>(pool);
}

}  // namespace ctlpool
