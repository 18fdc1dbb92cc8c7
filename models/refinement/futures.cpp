// SPDX-License-Identifier: MIT
#include "futures.hpp"

#include <string>

namespace ctlpool::model {

EventObserver<FutureTracker>& FutureTracker::observer() {
  static EventObserver<FutureTracker> one;
  return one;
}

bool FutureTracker::reads(std::string_view action) {
  return action.starts_with("Future.") || action == "Timer.New";
}

/// The two that are called New are no actions. They give the spec's constants.
Protest FutureTracker::step(const Event& event) {
  if (event.action == "Future.New") {
    if (event.subject != futures_.size() + 1) return "a future is made out of turn";
    if (event.value > 1) return "a future starts neither queued nor disowned";
    futures_.of(event).player = Player<Twin>({.composed = event.value == 1});
    return {};
  }
  if (event.subject == 0 || event.subject > futures_.size()) {
    return std::string(event.action) + " is of a future that was never made";
  }
  Player<Twin>& future = futures_.of(event).player;
  if (event.action != "Timer.New") return future.step(event.thread, event.action, event.value);
  future.constants.periodic = event.value != 0;
  return {};
}

Protest FutureTracker::finish() const {
  return futures_.finish("future", [](const Twin::State& state) -> const char* {
    using spec::futures::Entry;
    if (!state.is_settled()) return "Publish";
    return state.entry == Entry::gone || state.entry == Entry::promised ? nullptr : "ReleaseEntry";
  });
}

}  // namespace ctlpool::model
