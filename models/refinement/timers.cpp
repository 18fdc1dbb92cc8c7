// SPDX-License-Identifier: MIT
#include "timers.hpp"

#include <algorithm>
#include <string>

namespace ctlpool::model {
namespace {

/// A fold and not a loop, so that each comparison is with a constant: every step comes here.
template <class... Names>
bool is_among(std::string_view action, const Names&... names) {
  return ((action == std::string_view(names, sizeof names - 1)) || ...);
}

bool takes_first(std::string_view action) { return is_among(action, "Timer.Claim", "Timer.Evict"); }

bool is_about_own_timer(std::string_view action) {
  return is_among(action, "Timer.OfferAgain", "Timer.Recheck", "Timer.Withdraw");
}

}  // namespace

EventObserver<TimerTracker>& TimerTracker::observer() {
  static EventObserver<TimerTracker> one;
  return one;
}

bool TimerTracker::reads(std::string_view action) {
  return action.starts_with("Timer.") ||
         is_among(action, "Future.CancelCas", "Future.BeginEarlyCas", "WorkerBegin", "TaskDone",
                  "StartSearch", "StopSearch", "RelayCheckQueue", "SubmitReadIdle", "WakeOne",
                  "WakeNobody", "WakeAll", "RestReadWord", "Park", "ParkCheckQueue", "Unpark",
                  "TimeOut", "Woken");
}

bool TimerTracker::is_named(const Event& event) {
  if (takes_first(event.action)) return event.value != 0;
  return event.action.starts_with("Future.") || is_about_own_timer(event.action) ||
         is_among(event.action, "Timer.New", "Timer.Offer");
}

Protest TimerTracker::step(const Event& event) {
  if (event.clock > pool_.state().clock) {
    if (Protest protest = pool_.step(event.thread, "Tick", event.clock)) return protest;
  }
  if (event.action == "Timer.New") return add_timer(event);
  if (event.action == "Timer.Destroy") return {};  // finish() requires that it found none
  if (is_named(event)) return step_of_timer(event);

  // The workers' numbers and their count are the pool's spec's business.
  std::uint64_t value = event.action == "WorkerBegin" ? 0 : event.value;
  if (event.action == "RestReadWord") value /= spec::count_range;
  return pool_.step(event.thread, event.action, value);
}

Protest TimerTracker::add_timer(const Event& event) {
  if (futures_.size() == spec::timers::most_timers) return "more timers than the spec can hold";
  futures_.push_back(event.subject);
  pool_.constants.is_periodic.at(futures_.size()) = event.value != 0;
  return {};
}

Protest TimerTracker::step_of_timer(const Event& event) {
  const auto place = std::find(futures_.begin(), futures_.end(), event.subject);
  const bool is_timer = place != futures_.end();
  const bool found_it_queued = event.value == 0;
  if (event.action.starts_with("Future.") && !(is_timer && found_it_queued)) return {};
  if (!is_timer) return std::string(event.action) + " is of a timer that was never made";

  const auto timer = static_cast<spec::Small>(place - futures_.begin() + 1);
  const spec::timers::Thread* role = pool_.role_of(event.thread);
  if (is_about_own_timer(event.action) && role != nullptr && role->timer != timer) {
    return std::string(event.action) + " is of another timer than in the spec";
  }
  const std::uint64_t value = takes_first(event.action) ? event.value * timer : event.value;
  return pool_.step(event.thread, event.action, value, timer);
}

Protest TimerTracker::finish() const {
  const Twin::State& state = pool_.state();
  if (!state.closed) return "the trace ends before Close";
  if (!state.queue.empty()) return "the trace ends with a timer queued";
  for (const spec::timers::Thread& role : state.threads) {
    // A cancel() that finds the pool destroyed has no queue to look in.
    if (Player<Twin>::is_idle(role) || role.now() == spec::timers::At::withdraw) continue;
    return "the trace ends before " + Player<Twin>::expected_of(role);
  }
  return {};
}

}  // namespace ctlpool::model
