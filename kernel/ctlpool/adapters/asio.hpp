// SPDX-License-Identifier: MIT
// A ThreadPool as an executor of standalone Asio.
#pragma once

#include <asio/execution.hpp>
#include <asio/execution_context.hpp>
#include <exception>
#include <memory>
#include <utility>

#include "../exec/thread_pool.hpp"

namespace ctlpool {

/// Asio cannot take no for an answer: it calls execute() from its own thread and from destructors,
/// where an exception ends the program, and a strand whose handler is lost stays locked. So no
/// handler meets the rejection policy. In a full pool it waits in the overflow.
///
/// A pool that is shut down or gone destroys the handler, unless another handler has posted it.
class AsioExecutor {
 public:
  explicit AsioExecutor(ThreadPool& pool) noexcept
      : link_(detail::ExecutorAccess::shared(pool).link) {}

  template <class F>
  void execute(F&& handler) const {
    Task task(std::forward<F>(handler));
    std::exception_ptr error;
    link_->visit([&](detail::Pool<StdSync, Tasks>& pool) {
      error = detail::capture([&] { post(static_cast<Shared&>(pool), task); });
    });
    if (error) std::rethrow_exception(error);
  }

  /// Never destroyed, because a strand keeps its state there and may outlive any pool.
  [[nodiscard]] static asio::execution_context& query(asio::execution::context_t /*property*/) {
    static auto* const context = new asio::execution_context;
    return *context;
  }
  [[nodiscard]] static constexpr asio::execution::blocking_t query(
      asio::execution::blocking_t /*property*/) noexcept {
    return asio::execution::blocking_t::never;
  }
  [[nodiscard]] AsioExecutor require(
      asio::execution::blocking_t::never_t /*property*/) const noexcept {
    return *this;
  }

  friend bool operator==(const AsioExecutor& left, const AsioExecutor& right) noexcept {
    return left.link_.get() == right.link_.get();
  }

 private:
  using Tasks = detail::SelectedQueue<StdSync, Task>;
  using Shared = detail::PolicyPool<StdSync, Tasks>;
  using InHandler = detail::Trampoline<StdSync>;

  struct Posted : detail::OverflowEntry<Task> {
    /// An exception goes to on_error from here, so that it takes no other handler along.
    void call() {
      if (const std::exception_ptr error = detail::capture(handler)) pool->hooks.report(error);
    }

    detail::Ref<Shared> pool;
    Task handler;
  };

  static void post(Shared& pool, Task& handler) {
    auto owned = std::make_unique<Posted>();
    Posted& posted = *owned;
    posted.pool = detail::Ref<Shared>::to(pool);
    posted.handler = std::move(handler);
    posted.item = [own = std::move(owned)] {
      InHandler running(*own->pool->link, detail::Role::adapted);
      own->call();
      running.drain();
    };
    const Admission admission = admit(pool, posted);
    if (admission) return;

    const Task refused = std::move(posted.item);
    if (InHandler* running = InHandler::here(*pool.link, detail::Role::adapted)) {
      return running->defer_call([own = std::move(posted)]() mutable { own.call(); });
    }
    if (admission.reason() == Refusal::shutdown) return;
    pool.rejected.increment();
    pool.raise_rejected(admission);
  }

  /// A queue with no bound discards nothing, and is faster than the overflow.
  static Admission admit(Shared& pool, Posted& posted) {
    if (pool.queue().is_bounded()) return pool.admit_overflow(posted, {});
    Admission admission;
    const std::exception_ptr error = detail::capture([&] {
      admission = detail::Submitter<StdSync>(pool, {}).admit(detail::MovingSource{posted.item});
    });
    return error ? pool.admit_overflow(posted, {}) : admission;
  }

  detail::Ref<detail::LinkTo<StdSync, Tasks>> link_;
};

}  // namespace ctlpool
