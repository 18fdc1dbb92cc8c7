// SPDX-License-Identifier: MIT
// How long an idle worker spins before it sleeps.
#pragma once

#include <algorithm>
#include <optional>

#include "../base/duration.hpp"
#include "../core/sync.hpp"

namespace ctlpool::detail {

template <class Sync>
class IdleSpin {
 public:
  explicit IdleSpin(std::optional<Duration> chosen) noexcept : chosen_(chosen) {}

  [[nodiscard]] bool is_chosen() const noexcept { return chosen_.has_value(); }

  /// Whether to call run() this time.
  [[nodiscard]] bool is_worthwhile() noexcept {
    return chosen_ ? chosen_->count() != 0 : Sync::spin_rounds() != 0 && record_.allows_spin();
  }

  /// Pauses and calls `finds()` until that is true, and returns whether it was. A spin of the
  /// user's chosen length also ends at `deadline`, or once `must_end()`.
  template <class Finds, class MustEnd>
  bool run(Finds finds, TimePoint deadline, MustEnd must_end) noexcept {
    if (chosen_) deadline = std::min(deadline, deadline_after(Sync::now(), *chosen_));
    for (unsigned round = 0; chosen_ || round < Sync::spin_rounds(); ++round) {
      if (chosen_ && round % 16 == 0 && (Sync::now() >= deadline || must_end())) break;
      Sync::pause(round);
      if (finds()) {
        // A spin that ran most of its length has cost more CPU time than a sleep.
        record_.note(round <= Sync::spin_rounds() / 4);
        return true;
      }
    }
    record_.note(false);
    return false;
  }

 private:
  const std::optional<Duration> chosen_;
  typename Sync::SpinRecord record_;
};

}  // namespace ctlpool::detail
