// SPDX-License-Identifier: MIT
// A task that the library gives to a pool, to run a continuation or a coroutine. Like any task that
// has a future, a waiter that needs it can take it, and it can be cancelled.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

#include "../queues/overflow.hpp"
#include "../task/task_source.hpp"
#include "future_core.hpp"
#include "inputs.hpp"
#include "wait.hpp"

namespace ctlpool::detail {

/// Its two owners are `entry.item`, which must be given to a pool or else reset, and its maker.
template <class Sync>
class LibraryTask : public FutureCore<Sync> {
 public:
  explicit LibraryTask(PoolLink<Sync>& link) : FutureCore<Sync>(Ref<PoolLink<Sync>>::to(link)) {
    TaskAccess::adopt(entry.item, *this);
  }

  /// Once the offer has returned. A waiter may know of the task sooner, but winning it then would
  /// leave a husk that no queue has.
  void note_offered() noexcept {
    offer_.exchange(Offering::over) == Offering::abandoned ? void(this->cancel())
                                                           : this->tell_change();
  }

  /// Cancels it, as soon as that is possible.
  void abandon() noexcept {
    if (offer_.exchange(Offering::abandoned) == Offering::over) this->cancel();
  }

  /// In place of an offer, or after one that has thrown.
  void refuse(CancelReason reason, const std::exception_ptr& cause = nullptr) noexcept {
    this->drop(reason, cause);
    entry.item = Task();
  }

  [[nodiscard]] TimePoint runnable_from() const noexcept final {
    return is_offered() ? FutureCore<Sync>::runnable_from() : never;
  }
  bool run_here() final { return is_offered() && FutureCore<Sync>::run_here(); }

  [[nodiscard]] Needs needs() const noexcept final {
    const bool was_offered = is_offered();
    const Needs needs = FutureCore<Sync>::needs();
    return needs == Needs::a_start && !was_offered ? Needs::no_worker : needs;
  }

  OverflowEntry<Task> entry;

 private:
  enum class Offering : std::uint8_t { under_way, over, abandoned };

  /// Returns the user's exception, for the pool's hooks and statistics.
  virtual std::exception_ptr perform(const StopToken& of_pool) noexcept = 0;

  [[nodiscard]] bool is_offered() const noexcept { return offer_.load() == Offering::over; }

  std::exception_ptr run_body(const StopToken& token) noexcept final {
    this->subject_.step("Future.RunBody");
    std::exception_ptr error = perform(token);
    this->ending_.write().phase = Phase::done;
    this->subject_.step("Future.WriteEnding", Phase::done);
    return error;
  }

  void leave_queue() noexcept final { this->link().take_back(&entry); }
  void destroy_body() noexcept override {}
  void destroy_value() noexcept final {}
  void request_stop() noexcept final {}

  typename Sync::template Atomic<Offering> offer_{Offering::under_way};
};

/// A task that calls `perform()`, and becomes an input of `owner`, which calls `after(task)` at its
/// end. If the owner ends first, the task is cancelled and gives up its place.
template <class Sync, class Perform, class After>
[[nodiscard]] Ref<LibraryTask<Sync>> add_task(Waitable<Sync>& owner, PoolLink<Sync>& link,
                                              Perform perform, After after) {
  struct Call final : LibraryTask<Sync> {
    Call(PoolLink<Sync>& pool, Waitable<Sync>& its, Perform& moved)
        : LibraryTask<Sync>(pool), kept(Ref<Waitable<Sync>>::to(its)), body(std::move(moved)) {}
    std::exception_ptr perform(const StopToken& token) noexcept override {
      return detail::call(body, token);
    }
    const Ref<Waitable<Sync>> kept;
    Perform body;
  };
  struct Abandon {
    void operator()(LibraryTask<Sync>* unwanted) const noexcept { unwanted->abandon(); }
  };
  Ref<LibraryTask<Sync>> task(new Call(link, owner, perform));
  const std::exception_ptr error = capture([&] {
    std::unique_ptr<LibraryTask<Sync>, Abandon> wanted(task.get());
    owner.inputs()->add(*task, [wanted = std::move(wanted), after] { after(*wanted); });
  });
  if (!error) return task;
  task->refuse(CancelReason::dropped);
  std::rethrow_exception(error);
}

}  // namespace ctlpool::detail
