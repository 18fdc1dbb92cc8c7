// SPDX-License-Identifier: MIT
// Follows a ScheduledPool: its own events, those of parking, and those that win a queued timer.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "events.hpp"
#include "player.hpp"
#include "timers/twin.hpp"

namespace ctlpool::model {

class TimerTracker {
 public:
  using Twin = spec::timers::Twin;
  static constexpr const char* kind = "timer";
  static constexpr const char* subject_kind = "future";
  static constexpr const char* promises = "NeverEarly Watched TimersEnd";

  [[nodiscard]] static EventObserver<TimerTracker>& observer();
  [[nodiscard]] static bool reads(std::string_view action);
  [[nodiscard]] static bool is_named(const Event& event);

  [[nodiscard]] Protest step(const Event& event);
  /// The pool has been destroyed, so nothing may be left queued or half done.
  [[nodiscard]] Protest finish() const;
  [[nodiscard]] std::uint64_t taken() const { return pool_.taken(); }

 private:
  [[nodiscard]] Protest add_timer(const Event& event);
  [[nodiscard]] Protest step_of_timer(const Event& event);

  Player<Twin> pool_;
  std::vector<std::uint64_t> futures_;  ///< Of the twin's timer 1, 2 and so on.
};

}  // namespace ctlpool::model
