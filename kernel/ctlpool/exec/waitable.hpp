// SPDX-License-Identifier: MIT
// Something that ends, a future or a group, and the one way to be told of that: to follow it.
//
// A follower links itself and then reads the state. Whoever changes the state then reads whether
// any is linked. So one of them sees the other, and an end that nobody follows takes no lock.
// specs/waits/Waits.tla has an action for each step that is named here.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "../base/intrusive_stack.hpp"
#include "../base/ref.hpp"
#include "../base/subject.hpp"
#include "../core/os/compiler.hpp"
#include "../pool/link.hpp"
#include "../pool/stalls.hpp"
#include "notifier.hpp"

namespace ctlpool::detail {

template <class Sync>
class Inputs;

template <class Sync>
class Waitable;

/// Is called once for each time that it is linked, unless it is unlinked first.
template <class Sync>
class Follower : public Deferred {
 public:
  enum class Kind : std::uint8_t {
    dependent,  ///< Is called at the end, through the Notifier.
    sleeper,    ///< A thread, which is woken at the end instead of being called.
    observer,   ///< Is called at the end or at any new work or input, and only wakes a thread.
  };

  explicit Follower(Kind kind = Kind::dependent) noexcept : kind_(kind) {}

 protected:
  ~Follower() = default;

 private:
  friend class Waitable<Sync>;

  virtual void notify() noexcept = 0;

  void call() final {
    followed_.step(name_, "Wait.Call");
    notify();
  }

  CTLPOOL_NO_UNIQUE_ADDRESS Subject<Sync> followed_;
  CTLPOOL_NO_UNIQUE_ADDRESS Name<Sync> name_;
  const Kind kind_;
  bool is_linked_ = false;  // guarded by the mutex of what it follows, like the next two
  bool has_left_ = false;   // for good
  StackLinks<Follower> links_;
};

/// What a waiter may run.
enum class Help : std::uint8_t { none, as_needed };

template <class Sync>
class Waitable : public RefCounted<Sync>, public Awaited {
  using Lock = typename Sync::Lock;
  using Kind = typename Follower<Sync>::Kind;

 public:
  Waitable(Ref<PoolLink<Sync>> link, std::size_t owners, Subject<Sync> subject = {})
      : RefCounted<Sync>(owners), subject_(subject), link_(std::move(link)) {}

  [[nodiscard]] PoolLink<Sync>& link() const noexcept { return *link_; }
  [[nodiscard]] virtual bool is_over() const noexcept = 0;

  /// Whether it cannot end before the calling thread returns.
  [[nodiscard]] virtual bool is_held_here() const noexcept = 0;

  /// When the calling thread may run its work, or `never`; and whether it has just run some.
  [[nodiscard]] virtual TimePoint runnable_from() const noexcept = 0;
  virtual bool run_here() = 0;

  /// What it waits for in turn, if it is of that kind.
  [[nodiscard]] virtual Inputs<Sync>* inputs() noexcept { return nullptr; }

  /// For a group that is cancelled, and has this among its inputs.
  virtual void cancel_as_input() noexcept {}

  /// Whether it was over in time. Only one that has inputs needs more than wait.hpp's own.
  virtual bool wait(TimePoint deadline, Help help);

  /// Returns is_over(), read afterwards. The caller must read any other state afterwards too.
  [[nodiscard]] CTLPOOL_NOINLINE bool follow(Follower<Sync>& follower) noexcept {
    const Lock lock(mutex_);
    return follow(lock, follower);
  }

  /// Whether it was linked, and so will not be called. Nor will a later attach() link it.
  [[nodiscard]] CTLPOOL_NOINLINE bool unlink(Follower<Sync>& follower) noexcept {
    const Lock lock(mutex_);
    return unlink(lock, follower, "Wait.Unlink");
  }

  /// Has a dependent called at the end, which may be now. False if it has been unlinked already.
  /// The caller keeps this object alive.
  CTLPOOL_NOINLINE bool attach(Follower<Sync>& dependent) noexcept {
    Lock lock(mutex_);
    if (dependent.has_left_) return false;
    if (!follow(lock, dependent)) return true;
    unlink(lock, dependent, "Wait.TakeOwn");
    lock.unlock();
    Notifier<Sync>::with(*link_, [&](Notifier<Sync>& notifier) { notifier.calls.push(dependent); });
    return true;
  }

  /// Sleeps until the next end, unless `is_woken()`. False if the deadline came first.
  template <class Predicate>
  bool sleep(Predicate is_woken, TimePoint deadline) {
    Sleeper sleeper;
    (void)follow(sleeper);
    return sleep_linked(sleeper, is_woken(), deadline);
  }

  [[nodiscard]] bool is_followed() const noexcept { return linked_kinds_.load() != 0; }
  [[nodiscard]] bool is_observed() const noexcept {
    return (linked_kinds_.load() & bit(Kind::observer)) != 0;
  }

  [[nodiscard]] bool has_one_dependent() const noexcept {
    const Lock lock(mutex_);
    return lists_.read()[index(Kind::dependent)].size() == 1;
  }

  /// After its end. The caller keeps this object alive.
  void tell_end() noexcept {
    if (tell_end_unless_depended_on()) tell_followers_of_end();
  }

  /// The two halves of that. The first wakes threads but runs no other code, and returns whether
  /// the second is owed.
  [[nodiscard]] bool tell_end_unless_depended_on() noexcept {
    const unsigned kinds = linked_kinds_.load();
    subject_.step("Wait.ReadFollowers", kinds != 0);
    if ((kinds & bit(Kind::dependent)) != 0) return true;
    if (kinds != 0) tell_followers_of_end();
    return false;
  }
  void tell_followers_of_end() noexcept { tell(true); }

  /// After it has gained work or an input.
  void tell_change() noexcept {
    subject_.step("Wait.Change");
    const bool has_observer = is_observed();
    subject_.step("Wait.ReadObservers", has_observer);
    if (has_observer) tell(false);
  }

 protected:
  CTLPOOL_NO_UNIQUE_ADDRESS const Subject<Sync> subject_;

 private:
  using List = IntrusiveStack<Follower<Sync>, &Follower<Sync>::links_>;

  struct Sleeper final : Follower<Sync> {
    Sleeper() noexcept : Follower<Sync>(Kind::sleeper) {}
    void notify() noexcept override {}
  };

  static constexpr std::size_t index(Kind kind) noexcept { return static_cast<std::size_t>(kind); }
  static constexpr unsigned bit(Kind kind) noexcept { return 1U << index(kind); }

  bool follow(const Lock& /*held*/, Follower<Sync>& follower) noexcept {
    follower.followed_ = subject_;
    follower.name_ = Name<Sync>("follower");
    follower.is_linked_ = true;
    lists_.write()[index(follower.kind_)].push(follower);
    publish_lists();
    subject_.step(follower.name_, "Wait.Link", follower.kind_);
    const bool has_ended = is_over();
    subject_.step(follower.name_, "Wait.Look", has_ended);
    return has_ended;
  }

  bool unlink(const Lock& /*held*/, Follower<Sync>& follower, const char* action) noexcept {
    follower.has_left_ = true;
    if (!std::exchange(follower.is_linked_, false)) return false;
    lists_.write()[index(follower.kind_)].remove(follower);
    publish_lists();
    subject_.step(follower.name_, action);
    return true;
  }

  void publish_lists() noexcept {
    unsigned kinds = 0;
    for (const Kind kind : {Kind::dependent, Kind::sleeper, Kind::observer}) {
      if (lists_.read()[index(kind)].size() != 0) kinds |= bit(kind);
    }
    linked_kinds_.store(kinds);
  }

  CTLPOOL_RARE bool sleep_linked(Sleeper& sleeper, bool is_woken, TimePoint deadline) noexcept {
    Lock lock(mutex_);
    bool in_time = true;
    while (!is_woken && in_time && sleeper.is_linked_) in_time = ended_.wait_until(lock, deadline);
    return !unlink(lock, sleeper, "Wait.Unlink") || is_woken;
  }

  CTLPOOL_NOINLINE void tell(bool has_ended) noexcept {
    Lock lock(mutex_);
    DeferredList observers = take(Kind::observer);
    DeferredList dependents = has_ended ? take(Kind::dependent) : DeferredList();
    const bool has_sleeper = has_ended && !take(Kind::sleeper).empty();
    publish_lists();
    subject_.step(has_ended ? "Wait.TakeAll" : "Wait.TakeObservers");
    lock.unlock();  // or a waiter that takes this thread's CPU would block on it

    if (has_sleeper) ended_.notify_all();
    while (Deferred* observer = observers.pop()) observer->call();
    if (dependents.empty()) return;
    Notifier<Sync>::with(*link_, [&](Notifier<Sync>& notifier) {
      while (Deferred* dependent = dependents.pop()) notifier.calls.push(*dependent);
    });
  }

  /// Unlinks all of that kind, oldest first.
  DeferredList take(Kind kind) noexcept {
    DeferredList taken;
    for (List& list = lists_.write()[index(kind)]; Follower<Sync>* one = list.bottom();) {
      list.remove(*one);
      one->is_linked_ = false;
      taken.push(*one);
    }
    return taken;
  }

  const Ref<PoolLink<Sync>> link_;
  typename Sync::template Atomic<unsigned> linked_kinds_{0};  // written under mutex_
  mutable typename Sync::Mutex mutex_;
  typename Sync::Condition ended_;
  typename Sync::template Guarded<std::array<List, 3>> lists_;  // guarded by mutex_
};

/// Calls `action()`, which must not throw, at the end of `waitable`.
template <class Sync, class Action>
void on_end(Waitable<Sync>& waitable, Action action) {
  struct Call final : Follower<Sync> {
    explicit Call(Action& moved) : body(std::move(moved)) {}
    void notify() noexcept override { std::unique_ptr<Call>(this)->body(); }
    Action body;
  };
  waitable.attach(*new Call(action));
}

}  // namespace ctlpool::detail
