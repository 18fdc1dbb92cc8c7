// SPDX-License-Identifier: MIT
// Tracks each task group of an execution on a twin of its own.
#pragma once

#include <cstdint>
#include <string_view>

#include "events.hpp"
#include "groups/twin.hpp"
#include "player.hpp"

namespace ctlpool::model {

class GroupTracker {
 public:
  using Twin = spec::groups::Twin;
  static constexpr const char* kind = "group";
  static constexpr const char* subject_kind = "group";
  static constexpr const char* promises = "GroupWaits SeesFailure";

  [[nodiscard]] static EventObserver<GroupTracker>& observer();
  [[nodiscard]] static bool reads(std::string_view action) { return action.starts_with("Group."); }
  [[nodiscard]] static bool is_named(const Event& /*event*/) { return true; }

  [[nodiscard]] Protest step(const Event& event);
  /// Every group has been destroyed, so each task must have finished.
  [[nodiscard]] Protest finish() const;
  [[nodiscard]] std::uint64_t taken() const { return groups_.taken(); }

 private:
  Players<Twin, spec::groups::most_tasks> groups_;
};

}  // namespace ctlpool::model
