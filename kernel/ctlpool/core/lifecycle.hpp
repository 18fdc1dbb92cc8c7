// SPDX-License-Identifier: MIT
// The lifecycle around the one atomic ctl word.
//
//   RUNNING  -> SHUTDOWN or STOP   shut_down(), stop()
//   SHUTDOWN -> STOP               stop()
//   SHUTDOWN -> TIDYING            try_terminate(), when queue and count are both empty
//   STOP     -> TIDYING            try_terminate(), when the count is 0
//   TIDYING  -> TERMINATED         try_terminate(), after the hook
//
// A pool built on it has three duties:
//  1. Whoever queues a task then reads the word, and starts a worker if the count is 0.
//  2. Whoever gives up a permit then looks at the queue, because a submitter may have counted on
//     that permit. Skipping this look after a failed start is how a task gets stranded.
//  3. Whoever gives up a permit, advances the state or removes a queued task without holding a
//     permit then calls try_terminate().
//
// Duties 1 and 2 are a store-then-load pair, so the word is seq_cst throughout. For the same
// reason the queue is passed as a question to ask after the word is read, never as an earlier
// answer. Each Sync::step names the action in specs/ that the line above it performs.
#pragma once

#include <cstdint>
#include <optional>

#include "sync.hpp"
#include "word.hpp"

namespace ctlpool {

template <class Sync = StdSync>
class Lifecycle {
  static_assert(detail::LifecycleSync<Sync>);

 public:
  Lifecycle() = default;
  explicit Lifecycle(CtlWord initial) : word_(initial.bits()) {}

  /// A read that drives no step of the protocol.
  [[nodiscard]] CtlWord load() const noexcept { return CtlWord::from_bits(word_.load()); }

  /// A read that performs the named spec action.
  [[nodiscard]] CtlWord load(const char* action) const noexcept {
    const CtlWord seen = load();
    Sync::step(action, seen.bits());
    return seen;
  }

  /// Takes a permit for a worker that brings a new task: only while RUNNING and below `bound`.
  /// Returns the word that includes it. The caller now owes a thread, or give_back().
  [[nodiscard]] std::optional<CtlWord> reserve_for_task(std::uint32_t bound) noexcept {
    return reserve(bound, [](CtlWord seen) { return seen.is_running(); });
  }

  /// The same for a worker that serves the queue, which SHUTDOWN allows while `has_work()`.
  template <class HasWork>
  [[nodiscard]] std::optional<CtlWord> reserve_for_queue(std::uint32_t bound,
                                                         HasWork has_work) noexcept {
    return reserve(bound, [&](CtlWord seen) {
      return seen.is_running() || (seen.state() == RunState::shutdown && has_work());
    });
  }

  /// Gives up a permit whatever the word holds, and returns the word without it. Duties 2 and 3.
  [[nodiscard]] CtlWord give_back() noexcept {
    const CtlWord before = CtlWord::from_bits(word_.fetch_sub(1));
    Sync::check(before.count() > 0, "CountExact: a permit was given back that nobody held");
    Sync::step("GiveBack", before.minus_permit().bits());
    return before.minus_permit();
  }

  /// Gives up a permit only if the word is still `seen`, so that of two workers who each saw one
  /// too many, one stays. On success, duties 2 and 3; on failure, read again and decide again.
  [[nodiscard]] bool try_retire(CtlWord seen) noexcept {
    Sync::check(seen.count() > 0, "CountExact: a worker retired without a permit");
    return replace("RetireCas", seen, seen.minus_permit());
  }

  /// Each raises the state unless it is that high already. Duty 3.
  void shut_down() noexcept { advance(load("ShutdownRead"), RunState::shutdown); }
  void stop() noexcept { advance(load("StopRead"), RunState::stop); }

  /// Terminates the pool if nothing is left, running `hook` (which must not throw) with no lock
  /// held. Anyone may call it at any time; it returns true for exactly one call.
  /// `is_drained()` means that the queue is empty and that no accepted task can still enter it.
  template <class IsDrained, class Hook>
  bool try_terminate(IsDrained is_drained, Hook hook) noexcept {
    CtlWord seen = load("TerminateRead");
    do {
      if (seen.is_running() || seen.at_least(RunState::tidying) || seen.count() != 0) return false;
      if (seen.state() == RunState::shutdown && !is_drained()) return false;
    } while (!replace("TidyCas", seen, seen.with_state(RunState::tidying)));

    hook();

    // Under the lock, or the store could fall between a waiter's check and its wait.
    const typename Sync::Lock lock(mutex_);
    constexpr CtlWord terminated(RunState::terminated, 0);
    word_.store(terminated.bits());
    Sync::step("Terminate", terminated.bits());
    terminated_.notify_all();
    return true;
  }

  /// Whether TERMINATED was reached by `deadline`. Joining threads is the pool's job.
  [[nodiscard]] bool await_terminated(TimePoint deadline = never) {
    typename Sync::Lock lock(mutex_);
    while (!load().at_least(RunState::terminated)) {
      if (!terminated_.wait_until(lock, deadline)) return load().at_least(RunState::terminated);
    }
    return true;
  }

 private:
  template <class StateAllows>
  std::optional<CtlWord> reserve(std::uint32_t bound, StateAllows state_allows) noexcept {
    CtlWord seen = load("ReserveRead");
    while (seen.has_room_below(bound) && state_allows(seen)) {
      if (replace("ReserveCas", seen, seen.plus_permit())) return seen;
    }
    return std::nullopt;
  }

  void advance(CtlWord seen, RunState target) noexcept {
    while (!seen.at_least(target)) replace("AdvanceCas", seen, seen.with_state(target));
  }

  /// The one CAS. Either way it leaves in `seen` what the word now holds.
  bool replace(const char* action, CtlWord& seen, CtlWord next) noexcept {
    std::uint32_t expected = seen.bits();
    const bool won = word_.compare_exchange_strong(expected, next.bits());
    seen = won ? next : CtlWord::from_bits(expected);
    Sync::step(action, seen.bits());
    return won;
  }

  typename Sync::template Atomic<std::uint32_t> word_{CtlWord().bits()};
  typename Sync::Mutex mutex_;  // only orders the TERMINATED store against waiters
  typename Sync::Condition terminated_;
};

}  // namespace ctlpool
