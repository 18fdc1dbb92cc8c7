// SPDX-License-Identifier: MIT
// A wait for one thing alone: for a task, or by a thread that could run none of its inputs.
#pragma once

#include "../base/errors.hpp"
#include "inputs.hpp"
#include "wait_loop.hpp"
#include "waitable.hpp"

namespace ctlpool::detail {

[[noreturn]] CTLPOOL_RARE inline void raise_own_wait() {
  raise_misuse("deadlock: a task waits for its own future, or for one that needs it");
}

/// What `awaited` needs, as seen from the pool of `worker`.
template <class Sync>
[[nodiscard]] Needs needs_of(const Waitable<Sync>& awaited,
                             const PermitHolder<Sync>& worker) noexcept {
  const Needs needs = awaited.needs();
  return needs == Needs::nothing || worker.link() == &awaited.link() ? needs : Needs::no_worker;
}

template <class Sync>
class PlainWait : public Wait<Sync> {
 public:
  PlainWait(Waitable<Sync>& awaited, Help help) noexcept
      : awaited_(awaited),
        help_(help),
        may_gain_work_(awaited.inputs() != nullptr && awaited.inputs()->join == Join::group) {}

  [[nodiscard]] PoolLink<Sync>& link() const noexcept { return awaited_.link(); }
  [[nodiscard]] bool is_over() const noexcept { return awaited_.is_over(); }

  /// A task is queued before anyone can wait for it, but a group may gain work.
  [[nodiscard]] bool has_news() const noexcept {
    return help_ != Help::none && may_gain_work_ && awaited_.runnable_from() != never;
  }

  bool run_needed() {
    if (help_ == Help::none) return false;
    if (awaited_.run_here()) return true;
    if (awaited_.is_held_here()) raise_own_wait();
    this->worker = PermitHolder<Sync>::anywhere(link());
    this->alarm = this->worker != nullptr ? awaited_.runnable_from() : never;
    return false;
  }

  [[nodiscard]] Needs needs() const noexcept override {
    return this->alarm != never ? Needs::no_worker : needs_of(awaited_, *this->worker);
  }

  template <class Predicate>
  bool sleep(Predicate is_woken, TimePoint time) {
    return awaited_.sleep(is_woken, time);
  }

 protected:
  ~PlainWait() = default;

 private:
  Waitable<Sync>& awaited_;
  const Help help_;
  const bool may_gain_work_;
};

template <class Sync>
bool Waitable<Sync>::wait(TimePoint deadline, Help help) {
  struct Alone final : PlainWait<Sync> {
    using PlainWait<Sync>::PlainWait;
  } alone(*this, help);
  return wait_until<Sync>(alone, deadline);
}

}  // namespace ctlpool::detail
