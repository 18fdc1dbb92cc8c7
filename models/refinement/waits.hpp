// SPDX-License-Identifier: MIT
// Tracks the followers of each future of an execution, on a twin of its own.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "events.hpp"
#include "player.hpp"
#include "waits/twin.hpp"

namespace ctlpool::model {

class WaitTracker {
 public:
  using Twin = spec::waits::Twin;
  static constexpr const char* kind = "wait";
  static constexpr const char* subject_kind = "future";
  static constexpr const char* promises = "ToldOnce WaitEnds";

  [[nodiscard]] static EventObserver<WaitTracker>& observer();
  [[nodiscard]] static bool reads(std::string_view action);
  [[nodiscard]] static bool is_named(const Event& /*event*/) { return true; }

  [[nodiscard]] Protest step(const Event& event);
  /// Every future has been destroyed, so each follower must have been told or unlinked.
  [[nodiscard]] Protest finish() const;
  [[nodiscard]] std::uint64_t taken() const { return futures_.taken(); }

 private:
  Players<Twin, spec::waits::most_followers> futures_;
};

}  // namespace ctlpool::model
