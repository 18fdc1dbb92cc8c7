// SPDX-License-Identifier: MIT
#pragma once

namespace ctlpool::model::detail {

/// While one lives, a crash or an endless loop fails the execution instead of the process.
class Watchdog {
 public:
  explicit Watchdog(unsigned cpu_seconds);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  [[nodiscard]] static bool expired();
};

}  // namespace ctlpool::model::detail
