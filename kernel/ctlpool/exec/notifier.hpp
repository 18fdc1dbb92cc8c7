// SPDX-License-Identifier: MIT
// The order in which an end has its effects. The library's own followers go first: they may end
// further futures, down a chain of any length, in constant stack. The user's code that they set off
// is collected meanwhile, and callback.hpp decides where it runs.
#pragma once

#include <utility>

#include "../core/os/compiler.hpp"
#include "trampoline.hpp"

namespace ctlpool::detail {

/// What this file needs of a Callback, which only a program that has any compiles.
template <class Sync>
class UserCall : public Deferred {
 public:
  /// Runs or passes on each of `callbacks`, of which this is one.
  virtual void place(const PoolLink<Sync>& link, DeferredList callbacks) noexcept = 0;
  /// Lets any waiter that needs it take it.
  virtual void share() noexcept = 0;

 protected:
  ~UserCall() = default;
};

/// A thread that runs callbacks in turn.
template <class Sync>
class Calling : public Trampoline<Sync> {
 public:
  explicit Calling(const PoolLink<Sync>& link) noexcept : Trampoline<Sync>(link, Role::calling) {}

  [[nodiscard]] static Calling* here(const PoolLink<Sync>& link) noexcept {
    return static_cast<Calling*>(Trampoline<Sync>::here(link, Role::calling));
  }

  void add(UserCall<Sync>& callback) noexcept {
    this->calls.push(callback);
    has_unshared_ = true;
  }

  /// Before the calling thread sleeps: what it waits for may in turn be waiting for one of these.
  static void share_all(const PoolLink<Sync>& link) noexcept {
    for (Calling* one = here(link); one != nullptr; one = static_cast<Calling*>(one->hidden())) {
      if (!std::exchange(one->has_unshared_, false)) continue;
      for (Deferred* callback = one->calls.front(); callback; callback = callback->next) {
        static_cast<UserCall<Sync>*>(callback)->share();
      }
    }
  }

 private:
  bool has_unshared_ = false;
};

template <class Sync>
class Notifier : public Trampoline<Sync> {
 public:
  /// Calls `add(notifier)`. Unless a follower is running on this thread, all that it adds is then
  /// called before this returns.
  template <class Add>
  static void with(const PoolLink<Sync>& link, Add add) noexcept {
    if (Notifier* running = here(link)) return add(*running);
    DeferredList callbacks;
    {
      Notifier notifier(link, Role::notifying);
      add(notifier);
      callbacks = notifier.finish();
    }
    place(link, callbacks);
  }

  void add(UserCall<Sync>& callback) noexcept { callbacks_.push(callback); }

  /// For as long as a thread waits. A follower that waits, say in a capture's destructor, may need
  /// those that come after it, so they are called first.
  class Waiting {
   public:
    explicit Waiting(const PoolLink<Sync>& link) noexcept : Waiting(link, finish_running(link)) {}

   private:
    Waiting(const PoolLink<Sync>& link, DeferredList callbacks) noexcept
        : presence_(link, Role::waiting) {
      place(link, callbacks);
    }

    const Presence<Sync> presence_;
  };

 private:
  using Trampoline<Sync>::Trampoline;

  /// A wait hides it.
  static Notifier* here(const PoolLink<Sync>& link) noexcept {
    Presence<Sync>* one = Presence<Sync>::find(link, Role::notifying, Role::waiting);
    return one != nullptr && one->role == Role::notifying ? static_cast<Notifier*>(one) : nullptr;
  }

  static DeferredList finish_running(const PoolLink<Sync>& link) noexcept {
    Notifier* running = here(link);
    return running != nullptr ? running->finish() : DeferredList();
  }

  static void place(const PoolLink<Sync>& link, DeferredList callbacks) noexcept {
    if (!callbacks.empty()) static_cast<UserCall<Sync>*>(callbacks.front())->place(link, callbacks);
  }

  CTLPOOL_NOINLINE DeferredList finish() noexcept {
    this->drain();
    return std::exchange(callbacks_, {});
  }

  DeferredList callbacks_;
};

}  // namespace ctlpool::detail
