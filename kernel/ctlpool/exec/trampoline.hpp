// SPDX-License-Identifier: MIT
// The one way to put a call off. A call that would nest without end is left to a frame further down
// the same thread's stack, which makes it once its own call has returned.
#pragma once

#include <memory>
#include <utility>

#include "../pool/presence.hpp"

namespace ctlpool::detail {

/// Owns itself, or a share of itself, and gives that up in either call.
class Deferred {
 public:
  Deferred() = default;
  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;

  virtual void call() = 0;
  /// An earlier call has thrown, which only a rejection handler does.
  virtual void discard() noexcept {}

  Deferred* next = nullptr;

 protected:
  ~Deferred() = default;
};

/// First in, first out.
class DeferredList {
 public:
  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }
  [[nodiscard]] Deferred* front() const noexcept { return first_; }

  void push(Deferred& one) noexcept {
    one.next = nullptr;
    (first_ == nullptr ? first_ : last_->next) = &one;
    last_ = &one;
  }

  /// Null if it is empty.
  Deferred* pop() noexcept { return empty() ? nullptr : std::exchange(first_, first_->next); }

 private:
  Deferred* first_ = nullptr;
  Deferred* last_ = nullptr;
};

template <class Sync>
class Trampoline : public Presence<Sync> {
 public:
  using Presence<Sync>::Presence;
  ~Trampoline() {
    while (Deferred* one = calls.pop()) one->discard();
  }

  /// The calling thread's innermost one with that role, or null.
  [[nodiscard]] static Trampoline* here(const PoolLink<Sync>& link, Role part) noexcept {
    return static_cast<Trampoline*>(Presence<Sync>::find(link, part, part));
  }

  template <class F>
  void defer_call(F function) {
    struct Call final : Deferred {
      explicit Call(F& moved) : body(std::move(moved)) {}
      void call() override { std::unique_ptr<Call>(this)->body(); }
      void discard() noexcept override { delete this; }
      F body;
    };
    calls.push(*new Call(function));
  }

  /// Makes each call, and those that they put off in turn.
  void drain() {
    while (Deferred* one = calls.pop()) one->call();
  }

  DeferredList calls;
};

}  // namespace ctlpool::detail
