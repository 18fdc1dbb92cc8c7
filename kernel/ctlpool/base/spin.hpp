// SPDX-License-Identifier: MIT
// The two ways to wait without sleeping.
#pragma once

#include <cstdint>

#include "../core/sync.hpp"
#include "counter.hpp"

namespace ctlpool::detail {

/// For what another thread is bound to do within a few instructions.
template <class Sync, class Predicate>
void await_peer(Predicate holds) noexcept {
  for (unsigned round = 0; !holds(); ++round) Sync::yield(round);
}

/// A worker's spin is this short. It need only outlast a caller that is awake.
template <class Sync>
[[nodiscard]] unsigned short_spin() noexcept {
  return (Sync::spin_rounds() + 7) / 8;
}

/// What a spinning thread does between two looks.
enum class Gap : std::uint8_t {
  one_round,
  batch,  ///< Lets the other end of a queue do a batch of work, with its cache undisturbed.
  batch_with_cpu,  ///< And, in a flood of tasks, with this CPU if it needs it.
};

/// Returns the number of the next round.
template <class Sync>
unsigned leave_gap(Gap gap, unsigned round) noexcept {
  const unsigned next = round + (gap == Gap::one_round ? 1 : 32);
  if (gap == Gap::batch_with_cpu) Sync::give_way();
  for (; round != next; ++round) Sync::pause(round);
  return next;
}

/// A caller's spin before it sleeps: whether `holds()` became true. If it is outlasting a worker's
/// wake-up it says so in `long_spins`, so that the worker spins in turn and both stay awake.
template <class Sync, class Predicate>
bool spin_until(Predicate holds, TimePoint deadline, Counter& long_spins,
                Gap gap = Gap::one_round) {
  auto&& record = Sync::caller_spins();
  if (!record.allows_spin()) return false;
  for (unsigned round = 0; round < Sync::spin_rounds();) {
    if (deadline != never && Sync::now() >= deadline) return false;
    if (round == short_spin<Sync>() / 4) long_spins.increment();
    round = leave_gap<Sync>(gap, round);
    if (holds()) {
      record.note(true);
      return true;
    }
  }
  record.note(false);
  return false;
}

}  // namespace ctlpool::detail
