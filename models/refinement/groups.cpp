// SPDX-License-Identifier: MIT
#include "groups.hpp"

namespace ctlpool::model {

EventObserver<GroupTracker>& GroupTracker::observer() {
  static EventObserver<GroupTracker> one;
  return one;
}

Protest GroupTracker::step(const Event& event) {
  auto& group = groups_.of(event);
  if (event.action == "Group.Post" || event.action == "Group.Begin") {
    if (Protest protest = group.step_of_new_part(event)) return protest;
    group.names.at(group.player.state().begun - 1U) = part_in(event);
    return {};
  }
  const bool is_of_task = event.action == "Group.Take" || event.action == "Group.Finish";
  return is_of_task ? group.step_of_part(event)
                    : group.player.step(event.thread, event.action, event.value);
}

Protest GroupTracker::finish() const {
  return groups_.finish(
      "group", [](const Twin::State& state) { return state.count != 0 ? "Finish" : nullptr; });
}

}  // namespace ctlpool::model
