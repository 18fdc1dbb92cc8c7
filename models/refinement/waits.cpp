// SPDX-License-Identifier: MIT
#include "waits.hpp"

#include <algorithm>

namespace ctlpool::model {

EventObserver<WaitTracker>& WaitTracker::observer() {
  static EventObserver<WaitTracker> one;
  return one;
}

bool WaitTracker::reads(std::string_view action) {
  return action.starts_with("Wait.") || action == "Future.Publish";
}

Protest WaitTracker::step(const Event& event) {
  auto& future = futures_.of(event);
  if (event.action == "Future.Publish") return future.player.step(event.thread, event.action, 0);
  if (event.action == "Wait.Link") {
    if (Protest protest = future.step_of_new_part(event)) return protest;
    future.names.at(future.player.role_of(event.thread)->follower - 1U) = part_in(event);
    return {};
  }
  const bool is_of_follower = event.action == "Wait.Look" || event.action == "Wait.Unlink" ||
                              event.action == "Wait.TakeOwn" || event.action == "Wait.Call";
  return is_of_follower ? future.step_of_part(event)
                        : future.player.step(event.thread, event.action, event.value);
}

Protest WaitTracker::finish() const {
  return futures_.finish("future", [](const Twin::State& state) {
    const auto is_left = [](const auto& one) { return one.place != spec::waits::Place::none; };
    return std::ranges::any_of(state.followers, is_left) ? "Call or Unlink" : nullptr;
  });
}

}  // namespace ctlpool::model
