// SPDX-License-Identifier: MIT
// The two ways to wait without sleeping.
#pragma once

#include "../core/sync.hpp"

namespace ctlpool::detail {

/// For what another thread is bound to do within a few instructions.
template <class Sync, class Predicate>
void await_peer(Predicate holds) noexcept {
  for (unsigned round = 0; !holds(); ++round) Sync::yield(round);
}

/// A caller's spin before it sleeps: whether `holds()` became true. With a `stride` of more than
/// one round it leaves what `holds` reads alone between looks.
template <class Sync, class Predicate>
bool spin_until(Predicate holds, TimePoint deadline, unsigned stride = 1) {
  auto&& record = Sync::caller_spins();
  if (!record.allows_spin()) return false;
  for (unsigned round = 0; round < Sync::spin_rounds(); round += stride) {
    if (deadline != never && Sync::now() >= deadline) return false;
    stride == 1 ? Sync::pause(round) : Sync::back_off();
    if (holds()) {
      record.note(true);
      return true;
    }
  }
  record.note(false);
  return false;
}

}  // namespace ctlpool::detail
