// SPDX-License-Identifier: MIT
// A future that comes to stand for another: that of a continuation that returns one.
#pragma once

#include <exception>
#include <utility>

#include "../exec/composed.hpp"

namespace ctlpool::detail {

template <class Sync, class T>
class Forwarding : public Composed<Sync, T> {
  using Base = Composed<Sync, T>;
  using Lock = typename Sync::Lock;
  using Target = Ref<FutureCore<Sync>>;

 public:
  using Base::Base;

  /// For whoever has claimed it: pass_on(), once `other` is done. Meanwhile cancel() goes to it.
  ///
  /// In a loop of continuations each stands for the next. So one that only its predecessor can see
  /// steps aside, and the predecessor takes its place: such a chain stays two long.
  void stand_for(const Future<T, Sync>& other) noexcept {
    Ref<Forwarding> last = Ref<Forwarding>::to(*this);
    while (Ref<Forwarding> earlier = last->step_aside()) last = std::move(earlier);
    if (const std::exception_ptr error = capture([&] { last->point_to(other); })) {
      if (!other.valid() || last->take_target(FutureAccess::state(other))) {
        last->end_like({Phase::done, {}, error});
      }
    }
  }

 protected:
  void destroy_body() noexcept override {
    (void)take_predecessor();
    Base::destroy_body();
  }

 private:
  struct Links {
    Target target;                // whoever takes it ends this future
    Ref<Forwarding> predecessor;  // which stands for this one
  };

  [[nodiscard]] bool forwards() const noexcept final { return true; }

  static Forwarding* as_forwarding(FutureCore<Sync>& future) noexcept {
    return future.forwards() ? static_cast<Forwarding*>(&future) : nullptr;
  }

  void point_to(const Future<T, Sync>& other) {
    FutureCore<Sync>& target = FutureAccess::state(other);
    exchange(&Links::target, Target::to(target));
    this->inputs()->add(target, [this, other] {
      if (take_target(FutureAccess::state(other))) this->pass_on(other);
    });
    if (Forwarding* next = as_forwarding(target)) {
      next->exchange(&Links::predecessor, Ref<Forwarding>::to(*this));
      if (next->is_over()) (void)next->take_predecessor();
    }
  }

  /// Returns the predecessor, and has then ended unseen; or else null.
  Ref<Forwarding> step_aside() noexcept {
    // A follower is added through a handle, so in this order neither can be missed.
    if (!this->has_one_handle() || !this->has_one_dependent()) return {};
    Ref<Forwarding> predecessor = take_predecessor();
    if (!predecessor || !predecessor->take_target(*this)) return {};
    this->end_like({Phase::cancelled, CancelReason::dropped});
    return predecessor;
  }

  /// It may stand for one that stands for another, a million deep, or in a circle.
  bool cancel_running() noexcept final {
    this->request_stop();
    Target inner = target();
    Target mark;
    for (std::size_t steps = 1; inner && inner->forwards(); ++steps) {
      Forwarding& one = *as_forwarding(*inner);
      Target next = one.target();
      if (!next) break;
      if (inner.get() == mark.get()) return one.break_circle(*next);
      if ((steps & (steps - 1)) == 0) mark = inner;
      inner = std::move(next);
    }
    return inner && inner->cancel();
  }

  bool break_circle(FutureCore<Sync>& next) noexcept {
    if (!take_target(next)) return false;
    this->end_like({Phase::cancelled});
    return true;
  }

  [[nodiscard]] Target target() const noexcept {
    const Lock lock(mutex_);
    return links_.read().target;
  }

  [[nodiscard]] bool take_target(const FutureCore<Sync>& expected) noexcept {
    Target taken;  // released after the lock
    const Lock lock(mutex_);
    if (links_.read().target.get() == &expected) taken = std::move(links_.write().target);
    return static_cast<bool>(taken);
  }

  Ref<Forwarding> take_predecessor() noexcept { return exchange(&Links::predecessor, {}); }

  template <class Link>
  Link exchange(Link Links::*link, Link other) noexcept {
    const Lock lock(mutex_);
    return std::exchange(links_.write().*link, std::move(other));
  }

  mutable typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Links> links_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
