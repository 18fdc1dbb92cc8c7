// SPDX-License-Identifier: MIT
// Acting when a future is done, on the thread that finds it so. One such act may end the next
// future, and so on down a chain: beyond most_nesting they wait their turn, in constant stack.
#pragma once

#include <type_traits>
#include <utility>

#include "../exec/future.hpp"
#include "../pool/presence.hpp"

namespace ctlpool::detail {

struct FutureAccess {
  template <class T, class Sync>
  [[nodiscard]] static FutureState<Sync, T>& state(const Future<T, Sync>& future) {
    return future.state();
  }

  /// Takes over the handle that a new state starts with.
  template <class Sync, class T>
  [[nodiscard]] static Future<T, Sync> adopt(FutureState<Sync, T>& state) noexcept {
    return Future<T, Sync>(&state);
  }
};

template <class Sync>
class Sequel : public Follower {
 public:
  virtual ~Sequel() = default;

  /// In the order in which they were added.
  void tell_all() noexcept final {
    Follower* oldest = nullptr;
    for (Follower* one = this; one != nullptr;) {
      Follower* older = std::exchange(one->next, oldest);
      oldest = std::exchange(one, older);
    }
    if (Telling* outer = Telling::here(); outer != nullptr && outer->depth() >= most_nesting) {
      return outer->append(oldest, this);
    }
    Telling telling;
    telling.append(oldest, this);
    telling.drain();
  }

  /// Before the calling thread waits for what it may itself have put off.
  static void catch_up() noexcept {
    if (Telling* telling = Telling::here()) telling->drain();
  }

 private:
  struct Telling : Presence<Sync> {
    Telling() noexcept : Presence<Sync>(Role::following) {}

    static Telling* here() noexcept {
      return static_cast<Telling*>(Presence<Sync>::find(Role::following));
    }

    void append(Follower* from, Follower* to) noexcept {
      (first == nullptr ? first : last->next) = from;
      last = to;
    }

    void drain() noexcept {
      while (first != nullptr) {
        auto* one = static_cast<Sequel*>(std::exchange(first, first->next));
        one->act();
        delete one;
      }
    }

    Follower* first = nullptr;
    Follower* last = nullptr;
  };

  virtual void act() noexcept = 0;
};

/// Calls `action()`, which must not throw, once `future` is done: perhaps before it returns. If it
/// throws std::bad_alloc, it never will.
template <class Sync, class Action>
void follow(FutureCore<Sync>& future, Action action) {
  struct Call final : Sequel<Sync> {
    explicit Call(Action&& moved) : call(std::move(moved)) {}
    void act() noexcept override { call(); }
    Action call;
  };
  const auto kept = Ref<FutureCore<Sync>>::to(future);  // the action may drop the caller's handle
  future.add_follower(*new Call(std::move(action)));
}

}  // namespace ctlpool::detail
