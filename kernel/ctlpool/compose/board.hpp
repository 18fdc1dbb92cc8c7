// SPDX-License-Identifier: MIT
// Where a pool's task groups put the tasks that another thread may take. Most tasks never get here:
// a worker runs them at once unless the board is running low.
//
// The pool's own queue holds only *tickets*, each good for whichever task is oldest, so a waiter
// can take a task back and leave its ticket to the next. Tasks beyond the tickets are *unattended*:
// whoever has used a ticket goes on to those, and so does whoever waits for their group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "../base/event_count.hpp"
#include "../base/intrusive_stack.hpp"
#include "../base/ref.hpp"
#include "../pool/presence.hpp"
#include "../task/task.hpp"

namespace ctlpool::detail {

struct Posting {
  Task task;
  Posting* next = nullptr;
};

/// A TaskGroup has one only once it has posted a task, been cancelled or given out a token.
template <class Sync>
struct Group final : RefCounted<Sync> {
  explicit Group(Ref<Group> outer) noexcept : parent(std::move(outer)) {}

  [[nodiscard]] bool is_within(const Group& other) const noexcept {
    const Group* one = this;
    while (one != nullptr && one != &other) one = one->parent.get();
    return one != nullptr;
  }

  struct Locked {
    Posting* first = nullptr;
    Posting* last = nullptr;
    std::exception_ptr error;
    std::optional<StopSource> stop;
  };

  const Ref<Group> parent;     // whose task made this one
  bool needs_no_task = false;  // its tasks only help the thread that waits
  typename Sync::template Atomic<std::size_t> unfinished{0};  // of those that were posted
  typename Sync::template Atomic<bool> is_cancelled{false};
  typename Sync::template Guarded<Locked> locked;  // guarded by the board's mutex, like the links
  StackLinks<Group> links;
};

/// The presence of a thread in a task that it took from the board.
template <class Sync>
struct InGroup : Presence<Sync> {
  InGroup(const PoolLink<Sync>& link, Group<Sync>& its) noexcept
      : Presence<Sync>(link, Role::grouped), group(its) {}

  [[nodiscard]] static InGroup* here(const PoolLink<Sync>& link) noexcept {
    return static_cast<InGroup*>(Presence<Sync>::find(link, Role::grouped, Role::grouped));
  }

  Group<Sync>& group;
};

enum class Take : std::uint8_t { any, unattended };

template <class Sync>
class Board final : public RefCounted<Sync> {
  using Lock = typename Sync::Lock;

 public:
  Board(PoolLink<Sync>& link, StopToken token)
      : pool_token(std::move(token)), link_(Ref<PoolLink<Sync>>::to(link)) {}

  /// Tasks that are posted, and tickets that are being used.
  [[nodiscard]] std::size_t load() const noexcept { return load_.load(); }

  /// Rises whenever a waiter may find a task that it could not take before.
  [[nodiscard]] std::uint64_t version() const noexcept { return version_.load(); }

  /// Returns whether the caller owes a ticket, of which there are never over `most_tickets`.
  [[nodiscard]] bool post(Group<Sync>& group, std::unique_ptr<Posting> posting,
                          std::size_t most_tickets) noexcept {
    Lock lock(mutex_);
    Counts& counts = counts_.write();
    auto& list = group.locked.write();
    if (list.first == nullptr) counts.groups.push(group);
    (list.first == nullptr ? list.first : list.last->next) = posting.get();
    list.last = posting.release();
    group.unfinished.fetch_add(1);
    const bool owes_ticket =
        ++counts.posted > counts.tickets && counts.tickets + counts.in_use < most_tickets;
    counts.tickets += owes_ticket ? 1 : 0;
    announce(lock);
    return owes_ticket;
  }

  /// The pool has refused it.
  void revoke_ticket() noexcept {
    Lock lock(mutex_);
    --counts_.write().tickets;
    announce(lock);
  }

  void use_ticket() noexcept {
    Lock lock(mutex_);
    --counts_.write().tickets;
    ++counts_.write().in_use;
    for (Take which = Take::any; run_one(lock, nullptr, which); which = Take::unattended)
      lock.lock();
    --counts_.write().in_use;
    publish_load();
  }

  /// The pool has dropped it, and so in effect the oldest task.
  void lose_ticket() noexcept {
    const std::exception_ptr error =
        make_error([] { return CancelledError(CancelReason::dropped); });
    Lock lock(mutex_);
    Counts& counts = counts_.write();
    Group<Sync>* oldest = counts.posted > --counts.tickets ? counts.groups.bottom() : nullptr;
    const Ref<Group<Sync>> loser = oldest != nullptr && !oldest->needs_no_task
                                       ? Ref<Group<Sync>>::to(*oldest)
                                       : Ref<Group<Sync>>();
    if (loser) return cancel(lock, *loser, error);
    announce(lock);
  }

  /// Runs a task of `group`, or of a group that one of its tasks made. Only those are sure not to
  /// need whatever is further down the caller's stack.
  bool run_one(Group<Sync>& group, Take which) noexcept {
    Lock lock(mutex_);
    return run_one(lock, &group, which);
  }

  /// Keeps the first `error`, requests a stop, and destroys the tasks that have not started.
  void cancel(Group<Sync>& group, const std::exception_ptr& error) noexcept {
    Lock lock(mutex_);
    cancel(lock, group, error);
  }

  /// Only the last of these.
  void withdraw(Group<Sync>& group) noexcept {
    Lock lock(mutex_);
    withdraw(lock, group);
  }

  /// Makes a group that has no task left as good as new, and returns its error.
  [[nodiscard]] std::exception_ptr reset(Group<Sync>& group) noexcept {
    const Lock lock(mutex_);
    group.is_cancelled.store(false);
    group.locked.write().stop.reset();
    return std::exchange(group.locked.write().error, nullptr);
  }

  [[nodiscard]] StopSource stop_source(Group<Sync>& group) {
    const Lock lock(mutex_);
    std::optional<StopSource>& stop = group.locked.write().stop;
    if (stop) return *stop;
    stop.emplace();
    if (group.is_cancelled.load()) stop->request_stop();  // it has no callback yet
    return *stop;
  }

  const StopToken pool_token;
  EventCount<Sync> changed;  // the version has risen, or a group's last task has finished

 private:
  struct Counts {
    IntrusiveStack<Group<Sync>, &Group<Sync>::links> groups;  // those that have a posting
    std::size_t posted = 0;
    std::size_t tickets = 0;
    std::size_t in_use = 0;
  };

  void publish_load() noexcept { load_.store(counts_.read().posted + counts_.read().in_use); }

  void announce(Lock& lock) noexcept {
    publish_load();
    version_.fetch_add(1);
    lock.unlock();
    changed.notify();
  }

  [[nodiscard]] Group<Sync>* oldest_within(Group<Sync>* group) const noexcept {
    if (group != nullptr && group->locked.read().first != nullptr) return group;
    Group<Sync>* one = counts_.read().groups.bottom();
    while (one != nullptr && group != nullptr && !one->is_within(*group)) one = one->links.newer;
    return one;
  }

  /// Releases the lock if it returns true.
  bool run_one(Lock& lock, Group<Sync>* within, Take which) noexcept {
    Counts& counts = counts_.write();
    if (which == Take::unattended && counts.posted <= counts.tickets) return false;
    Group<Sync>* group = oldest_within(within);
    if (group == nullptr) return false;
    auto& list = group->locked.write();
    std::unique_ptr<Posting> posting(std::exchange(list.first, list.first->next));
    if (list.first == nullptr) counts.groups.remove(*group);
    --counts.posted;
    publish_load();
    lock.unlock();
    {
      const InGroup<Sync> presence(*link_, *group);
      const std::exception_ptr error = capture([&] {
        if (!group->is_cancelled.load()) posting->task();
      });
      posting.reset();
      if (error) cancel(*group, error);
    }
    finish(*group, 1);
    return true;
  }

  void cancel(Lock& lock, Group<Sync>& group, const std::exception_ptr& error) noexcept {
    auto& locked = group.locked.write();
    if (!locked.error) locked.error = error;
    group.is_cancelled.store(true);
    std::optional<StopSource> stop = locked.stop;
    withdraw(lock, group);
    if (stop) stop->request_stop();
  }

  /// Releases the lock.
  void withdraw(Lock& lock, Group<Sync>& group) noexcept {
    Posting* list = std::exchange(group.locked.write().first, nullptr);
    std::size_t count = 0;
    for (const Posting* one = list; one != nullptr; one = one->next) ++count;
    if (count == 0) return lock.unlock();
    counts_.write().groups.remove(group);
    counts_.write().posted -= count;
    publish_load();
    lock.unlock();
    while (list != nullptr) delete std::exchange(list, list->next);
    finish(group, count);
  }

  /// The group may be gone as soon as its count is 0.
  void finish(Group<Sync>& group, std::size_t tasks) noexcept {
    if (group.unfinished.fetch_sub(tasks) == tasks) changed.notify();
  }

  const Ref<PoolLink<Sync>> link_;
  alignas(Sync::cache_line) typename Sync::template Atomic<std::size_t> load_{0};  // under mutex_
  typename Sync::template Atomic<std::uint64_t> version_{0};
  typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Counts> counts_;  // guarded by mutex_
};

/// A task of the pool, good for one from the board.
template <class Sync>
class Ticket {
 public:
  explicit Ticket(Board<Sync>& board) noexcept : board_(Ref<Board<Sync>>::to(board)) {}
  Ticket(Ticket&&) noexcept = default;
  Ticket& operator=(Ticket&&) = delete;
  ~Ticket() {
    if (board_) board_->lose_ticket();
  }

  void operator()() noexcept { std::exchange(board_, {})->use_ticket(); }
  void revoke() noexcept { std::exchange(board_, {})->revoke_ticket(); }

 private:
  Ref<Board<Sync>> board_;
};

}  // namespace ctlpool::detail
