// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "../core/os/compiler.hpp"
#include "group.hpp"
#include "group_feed.hpp"
#include "group_join.hpp"
#include "group_wait.hpp"

namespace ctlpool {
namespace detail {
template <class Sync>
class Loop;

template <class Result>
inline constexpr bool is_future = false;
template <class T, class Sync>
inline constexpr bool is_future<Future<T, Sync>> = true;
}  // namespace detail

/// Tasks that are awaited and cancelled together. They have no order, and need not run at the same
/// time: run() may run its task before it returns. Any thread may make any call, except that a task
/// may not wait for its own group. The pool must outlive the group.
template <class Sync>
class BasicTaskGroup {
  using Group = detail::Group<Sync>;
  using InGroup = detail::InGroup<Sync>;
  using Runner = detail::Runner<Sync>;
  friend class detail::Loop<Sync>;

 public:
  explicit BasicTaskGroup(BasicThreadPool<Sync>& pool)
      : pool_(detail::ExecutorAccess::shared(pool)),
        maker_(&link().thread_slot()),
        made_in_(*maker_) {}
  BasicTaskGroup(const BasicTaskGroup&) = delete;
  BasicTaskGroup& operator=(const BasicTaskGroup&) = delete;

  /// Cancels, and waits for the tasks that are running. An exception that nobody has seen is lost.
  ~BasicTaskGroup() {
    if (is_in_use()) end();
  }

  /// Does nothing in a group that is cancelled. From outside a pool that is shut down, it throws
  /// RejectedError. A task that returns a Future counts until that is done.
  template <TaskBody F>
  void run(F&& body) {
    using Body = std::decay_t<F>;
    detail::require_callable<Body>(body);
    Group* group = group_.load();
    if (group != nullptr && group->is_cancelled()) return;
    if constexpr (detail::TakesToken<Body> || detail::is_future<detail::ResultOf<F>>) {
      add(adapted(std::forward<F>(body)), !detail::TakesToken<Body>);
    } else {
      if (!is_maker() || !suits(makers_runner(), group)) {
        return add(Task(std::forward<F>(body)), true);
      }
      const MakersTask counted(*this);
      Body own(std::forward<F>(body));
      if (const std::exception_ptr error = detail::capture([&] { (void)own(); })) fail(error);
    }
  }

  template <class... Wrong>
  detail::WrongCall run(Wrong&&... /*arguments*/) {
    return detail::NoTask<Wrong...>();
  }

  /// Waits for every task, and throws the first exception. The group can then be used again.
  void wait() {
    if (is_in_use()) conclude(never, detail::Help::as_needed);
  }

  /// The same, and whether that was in time. It runs no task.
  bool wait_for(Duration timeout) {
    return !is_in_use() ||
           conclude(detail::deadline_after(Sync::now(), timeout), detail::Help::none);
  }

  /// A future that ends as wait() would, for a coroutine to await or a continuation to follow.
  [[nodiscard]] Future<void, Sync> join() {
    link().require_same_process();
    Group& group = shared();
    require_outside(group);
    if (makers_tasks_.has_any()) detail::watch_makers_tasks(group, makers_tasks_);
    return detail::GroupJoin<Sync>::of(group);
  }

  /// What its tasks get: it stops at cancel(), at the first failure and at shutdown_now(). A wait
  /// that ends a cancelled group gives it a new one.
  [[nodiscard]] detail::StopToken stop_token() { return shared().token(); }

  /// Until the next wait has returned, no task starts, and those that are running get a stop
  /// request.
  void cancel() { fail(nullptr); }

 private:
  class MakersTask {
   public:
    explicit MakersTask(BasicTaskGroup& group) noexcept
        : group_(group), before_(group.makers_tasks_.begin()) {}
    MakersTask(const MakersTask&) = delete;
    MakersTask& operator=(const MakersTask&) = delete;
    ~MakersTask() {
      Group* shared = group_.group_.load();
      shared != nullptr ? end_and_tell(*shared) : group_.makers_tasks_.end(before_);
    }

   private:
    CTLPOOL_NOINLINE void end_and_tell(Group& shared) const noexcept {
      const bool ends_a_wait = shared.is_followed() && before_ == 0 && shared.unfinished() == 0;
      if (!ends_a_wait) return group_.makers_tasks_.end(before_);
      const auto kept = detail::Ref<Group>::to(shared);
      group_.makers_tasks_.end(before_);
      shared.tell_end();
    }

    BasicTaskGroup& group_;
    const unsigned before_;
  };

  [[nodiscard]] detail::PoolLink<Sync>& link() const noexcept { return *pool_.link; }
  [[nodiscard]] Runner* runner() const noexcept {
    return detail::PermitHolder<Sync>::runner_here(link());
  }
  /// The first test is quicker, and fails only in another shared library than the pool's.
  [[nodiscard]] bool is_maker() const noexcept {
    return &Sync::thread_slot() == maker_ || &link().thread_slot() == maker_;
  }
  /// runner(), for the thread that made the group.
  [[nodiscard]] Runner* makers_runner() const noexcept {
    return detail::PermitHolder<Sync>::runner_in(*maker_, link());
  }
  [[nodiscard]] bool is_on_worker() const noexcept { return runner() != nullptr; }

  /// The maker's tasks first, since one of those may share the group before it ends.
  [[nodiscard]] bool is_in_use() const noexcept {
    return makers_tasks_.has_any() || group_.load() != nullptr;
  }

  /// Whether a task should run inside run(). The pool should have a task for each worker without
  /// one, and one to spare. A group that has posted before is likely to be a flat one, whose maker
  /// would be missed while it ran a task.
  [[nodiscard]] bool suits(const Runner* worker, const Group* group) const noexcept {
    if (worker == nullptr) return false;
    const std::size_t workers = pool_.lifecycle().load().count();
    return pool_.group_load.load() > workers &&
           (group == nullptr || group->unfinished() >= 3 * workers) && worker->has_stack();
  }

  /// Of threads that race to make it, one wins.
  CTLPOOL_NOINLINE Group& shared() {
    Group* existing = group_.load();
    if (existing != nullptr) return *existing;
    const InGroup* inside = is_where_made() ? InGroup::here(link()) : nullptr;
    detail::Ref<Group> made(new Group(pool_, inside != nullptr ? inside->posting : nullptr));
    return group_.compare_exchange_strong(existing, made.get()) ? *made.disown() : *existing;
  }

  [[nodiscard]] bool is_where_made() const noexcept { return is_maker() && *maker_ == made_in_; }

  CTLPOOL_NOINLINE void fail(const std::exception_ptr& error) { shared().cancel(error); }

  template <class F>
  Task adapted(F&& body) {
    return [&group = shared(), own = std::forward<F>(body)]() mutable {
      detail::StopToken token;
      if constexpr (detail::TakesToken<std::decay_t<F>>) token = group.token();
      if constexpr (detail::is_future<detail::ResultOf<F>>) {
        group.await(detail::call_once(own, token));
      } else {
        (void)own(token);
      }
    };
  }

  /// Work that has begun may go on splitting itself after a shutdown.
  void require_open(const InGroup* inside) const {
    if (pool_.fork_watch.has_forked()) pool_.raise_rejected(detail::refusal_after_fork());
    if (pool_.lifecycle().load().is_running() || is_on_worker()) return;
    if (inside == nullptr) refuse(Admission(Refusal::shutdown));
  }

  [[noreturn]] void refuse(const Admission& refusal) const {
    pool_.rejected.increment();
    pool_.raise_rejected(refusal);
  }

  /// A worker's tasks are few, and always find a place. Recursion must not have a pool with no real
  /// bound start a thread for each call.
  [[nodiscard]] detail::OverflowTerms terms() const noexcept {
    if (!is_on_worker()) return {.when_full = false};
    const std::size_t core = pool_.load_limits().core_or_one();
    return {.after_shutdown = true,
            .may_grow = pool_.lifecycle().load().count() < std::max<std::size_t>(2 * core, 64)};
  }

  /// A full pool leaves the task to a caller from outside, if it `may_run_here` and has the stack.
  CTLPOOL_NOINLINE void add(Task&& task, bool may_run_here) {
    require_open(InGroup::here(link()));
    if (may_run_here && feeds(task)) return;
    const auto group = detail::Ref<Group>::to(shared());
    const unsigned depth = InGroup::depth_here(link());
    if (!may_run_here || !suits(runner(), group.get())) {
      Admission admission = group->post(task, terms(), [](auto& /*posting*/) {});
      if (admission.reason() == Refusal::saturated &&
          (!may_run_here || depth >= detail::most_nesting)) {
        admission = group->post(task, {}, [](auto& posting) { posting.is_surplus = true; });
      }
      if (admission) return;
      if (!may_run_here) refuse(admission);
      detail::require_stack<Sync>(depth);
    }
    group->run_unposted(task);
  }

  /// Whether the group's feed has taken it.
  bool feeds(Task& task) {
    if (!is_where_made() || is_on_worker() || !detail::Feed<Sync>::suits(pool_)) return false;
    Group& group = shared();
    auto& [posted, feed] = group.filling.write();
    if (!feed && posted++ < Sync::block_cells) return false;
    if (!feed) feed = std::make_unique<detail::Feed<Sync>>(pool_, group);
    feed->add(task);
    return true;
  }

  /// For a loop, which does without it if the pool is full.
  void add_helper(Task&& task) {
    (void)shared().post(task, terms(), [](auto& posting) { posting.is_helper = true; });
  }

  CTLPOOL_NOINLINE bool conclude(TimePoint deadline, detail::Help help) {
    const Ending ending = await(shared(), deadline, help);
    if (ending.is_over && is_where_made()) shared().filling.write() = {};
    if (ending.error) std::rethrow_exception(ending.error);
    return ending.is_over;
  }

  /// The error is the group's once it is over, and otherwise the wait's own.
  struct Ending {
    bool is_over = false;
    std::exception_ptr error;
  };

  Ending await(Group& group, TimePoint deadline, detail::Help help) noexcept {
    const std::uint64_t failures = group.outcome.begin_wait();
    Ending ending{!makers_tasks_.has_any() && group.is_idle(), nullptr};
    ending.error = detail::capture([&] {
      if (ending.is_over) return;
      require_outside(group);
      ending.is_over = detail::wait_for_group(group, makers_tasks_, deadline, help);
    });
    group.outcome.subject.step("Group.EndWait", ending.is_over);
    if (ending.is_over) ending.error = group.outcome.conclude(failures);
    return ending;
  }

  /// Where it was made, the calling thread is in none of its tasks, however deep that is.
  [[nodiscard]] bool is_inside(const Group& group) const noexcept {
    if (is_maker() && makers_tasks_.has_any()) return true;
    for (const InGroup* one = InGroup::here(link()); one != nullptr; one = one->enclosing()) {
      if (one->group == &group) return true;
      if (is_where_made()) break;
    }
    return false;
  }

  void require_outside(const Group& group) const {
    if (is_inside(group)) detail::raise_misuse("deadlock: a task waits for its own group");
  }

  CTLPOOL_NOINLINE void end() noexcept {
    if (pool_.fork_watch.has_forked()) return;
    const detail::Ref<Group> group(&shared());
    if (makers_tasks_.has_any() || group->unfinished() != 0) {
      group->cancel(nullptr);
      // If it has not the stack or the memory to help, others will do the work.
      const bool is_over = await(*group, never, detail::Help::as_needed).is_over ||
                           await(*group, never, detail::Help::none).is_over;
      Sync::check(is_over, "a task has destroyed its own group");
    }
    group->inputs()->close();
  }

  detail::PolicyPool<Sync, detail::SelectedQueue<Sync, Task>>& pool_;
  void* const* const maker_;   // the slot of the thread that made it
  const void* const made_in_;  // and what that thread was in the middle of
  typename Sync::template Atomic<Group*> group_{nullptr};  // owned
  detail::MakersTasks<Sync> makers_tasks_;
};

using TaskGroup = BasicTaskGroup<StdSync>;

}  // namespace ctlpool
