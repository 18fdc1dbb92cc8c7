// SPDX-License-Identifier: MIT
// A ThreadPool as an executor of standalone Asio.
#pragma once

#include <asio/execution.hpp>
#include <asio/execution_context.hpp>
#include <exception>
#include <utility>
#include <vector>

#include "../exec/thread_pool.hpp"

namespace ctlpool {

/// A handler that another handler posts is always run, even if the pool is full or shut down: a
/// strand posts again from a destructor, where an exception would end the program. From anywhere
/// else a full pool applies its rejection policy, and one that is shut down or gone destroys the
/// handler.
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

  /// A thread that is running a handler, and so can run those that were refused when it is done.
  struct InHandler : detail::Presence<StdSync> {
    explicit InHandler(const Shared& pool) noexcept : Presence(*pool.link, detail::Role::adapted) {}

    static InHandler* here(const Shared& pool) noexcept {
      return static_cast<InHandler*>(
          find(*pool.link, detail::Role::adapted, detail::Role::adapted));
    }

    std::vector<Task> refused;
  };

  static void post(Shared& pool, Task& handler) {
    Task task([kept = detail::Ref<Shared>::to(pool), own = std::move(handler)]() mutable {
      run(*kept, own);
    });
    const detail::Submitter<StdSync> submitter(pool, {});
    const Admission admission = submitter.admit(detail::MovingSource{task});
    if (admission) return;
    if (InHandler* running = InHandler::here(pool))
      return running->refused.push_back(std::move(task));
    if (admission.reason() != Refusal::shutdown) submitter.dispatch(detail::MovingSource{task});
  }

  /// An exception goes to on_error from here, so that it does not take the refused handlers along.
  static void run(const Shared& pool, Task& handler) {
    const auto call = [&] {
      if (const std::exception_ptr error = detail::capture(handler)) pool.hooks.report(error);
    };
    if (InHandler::here(pool) != nullptr) return call();
    InHandler presence(pool);
    for (call(); !presence.refused.empty();) {
      for (Task& task : std::exchange(presence.refused, {})) task();
    }
  }

  detail::Ref<detail::LinkTo<StdSync, Tasks>> link_;
};

}  // namespace ctlpool
