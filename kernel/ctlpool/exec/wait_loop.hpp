// SPDX-License-Identifier: MIT
// The one wait: for a future, a batch, a group or room. docs/review/protocol.md has its rules.
//
//   1. Run the work that the wait needs, and no other.
//   2. Work that would do, but is not needed, is a last resort, for when no other worker can run
//   it.
//   3. Otherwise sleep until told.
#pragma once

#include "../base/spin.hpp"
#include "../core/time.hpp"
#include "../pool/stalls.hpp"
#include "notifier.hpp"

namespace ctlpool::detail {

/// One thread's wait. Each kind hides what it does otherwise, and adds:
///
///   link()                    of what it waits for
///   is_over()
///   has_news()                whether run_needed() or is_over() may now say otherwise
///   sleep(is_woken, time)     false if the time came first; it may also wake for no reason
template <class Sync>
struct Wait : Awaited {
  /// Whether it ran anything. If not, it has set `alarm`.
  static bool run_needed() noexcept { return false; }

  [[nodiscard]] static bool has_last_resort() noexcept { return false; }
  static void run_last_resort() noexcept {}

  /// Null if no pool counts on this thread, or if it is sure to come back to its pool by itself.
  const PermitHolder<Sync>* worker = nullptr;
  TimePoint alarm = never;  ///< When there will be work that nobody tells of.
  Gap gap = Gap::one_round;

 protected:
  ~Wait() = default;
};

/// Spins and then sleeps until there is news, or runs the last resort. False if `time` came first.
template <class Sync, class Kind>
bool rest(Kind& wait, TimePoint time) {
  const bool can_help = wait.worker != nullptr && wait.has_last_resort();
  bool is_alone = false;
  bool in_time = false;
  {
    const Stall<Sync> helper(can_help ? wait.worker : nullptr, wait, true);
    const auto is_woken = [&] {
      return wait.has_news() || wait.is_over() || (is_alone = helper.is_alone());
    };
    in_time = (helper.is_alone() && is_woken()) ||
              spin_until<Sync>(is_woken, time, wait.link().long_spins, wait.gap);
    if (!in_time) {
      Calling<Sync>::share_all(wait.link());
      const Stall<Sync> sleeper(can_help ? nullptr : wait.worker, wait, false);
      sleeper.announce();
      in_time = wait.sleep(is_woken, time);
    }
  }
  if (is_alone) wait.run_last_resort();
  return in_time;
}

/// Whether it was over by `deadline`. Throws std::logic_error in place of a wait that cannot end.
template <class Sync, class Kind>
bool wait_until(Kind& wait, TimePoint deadline) {
  wait.link().require_same_process();
  const typename Notifier<Sync>::Waiting waiting(wait.link());
  while (!wait.is_over()) {
    if (deadline != never && Sync::now() >= deadline) return false;
    if (wait.run_needed()) continue;
    const bool has_alarm = wait.alarm < deadline;
    if (!rest<Sync>(wait, has_alarm ? wait.alarm : deadline) && !has_alarm) return wait.is_over();
  }
  return true;
}

}  // namespace ctlpool::detail
