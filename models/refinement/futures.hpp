// SPDX-License-Identifier: MIT
// Follows each future of an execution on a twin of its own.
#pragma once

#include <cstdint>
#include <string_view>

#include "events.hpp"
#include "futures/twin.hpp"
#include "player.hpp"

namespace ctlpool::model {

class FutureTracker {
 public:
  using Twin = spec::futures::Twin;
  static constexpr const char* kind = "future";
  static constexpr const char* subject_kind = "future";
  static constexpr const char* promises = "FuturesResolve RunsOnce EndIsFinal";

  [[nodiscard]] static EventObserver<FutureTracker>& observer();
  [[nodiscard]] static bool reads(std::string_view action);
  [[nodiscard]] static bool is_named(const Event& /*event*/) { return true; }

  [[nodiscard]] Protest step(const Event& event);
  /// Every future has been destroyed, so each must have been settled.
  [[nodiscard]] Protest finish() const;
  [[nodiscard]] std::uint64_t taken() const { return futures_.taken(); }

 private:
  Players<Twin> futures_;
};

}  // namespace ctlpool::model
