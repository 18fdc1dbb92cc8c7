// SPDX-License-Identifier: MIT
// That refinement against the specs other than the pool's is not empty.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "refinement/futures.hpp"
#include "refinement/groups.hpp"
#include "refinement/timers.hpp"
#include "refinement/waits.hpp"
#include "refinement_checks.hpp"

namespace ctlpool::model::refinement_checks {
namespace {

using Events = std::vector<Event>;

bool is_one_of(const Event& event, std::initializer_list<std::string_view> actions) {
  return std::find(actions.begin(), actions.end(), event.action) != actions.end();
}

/// Where a change can give another behaviour of the spec, which would rightly be followed.
struct Leeway {
  bool chooses_value;
  bool is_optional;   ///< The thread may go on without it.
  bool stands_alone;  ///< It may also be repeated, or be about another future.
};

Leeway leeway(const FutureTracker& /*which*/, const Event& event) {
  const bool has_lost = event.value >= static_cast<spec::Small>(spec::futures::Phase::running);
  const bool tries_to_win = is_one_of(
      event, {"Future.BeginCas", "Future.BeginEarlyCas", "Future.ClaimCas", "Future.DropRead"});
  return {event.action == "Timer.New", event.action == "Future.RearmCas",
          is_one_of(event, {"Timer.New", "Future.DisownCas"}) || (tries_to_win && has_lost)};
}

Leeway leeway(const TimerTracker& /*which*/, const Event& event) {
  if (event.action.starts_with("Future.") && event.value != 0) return {true, true, true};
  return {is_one_of(event, {"Timer.New", "Timer.Destroy", "Timer.Offer", "Timer.OfferAgain",
                            "Timer.Shutdown", "WorkerBegin", "RestReadWord"}),
          event.action == "Timer.OfferAgain",
          is_one_of(event, {"Timer.New", "Timer.Destroy", "Timer.Evict", "WakeAll"})};
}

Leeway leeway(const WaitTracker& /*which*/, const Event& event) {
  return {is_one_of(event, {"Wait.Link", "Future.Publish"}), event.action == "Wait.Unlink", false};
}

Leeway leeway(const GroupTracker& /*which*/, const Event& event) {
  const bool has_lost = event.action == "Group.Take" && event.value % 8 == 0;
  return {false, false,
          has_lost || is_one_of(event, {"Group.ReadCount", "Group.Cancel", "Group.Fail"})};
}

template <class AnyTracker>
std::string steps_of() {
  return std::string(AnyTracker::kind) + " steps";
}

template <class AnyTracker>
std::vector<std::string> actions_outside(std::uint64_t rules) {
  std::set<std::string> actions;
  for (const auto& rule : AnyTracker::Twin::rules()) actions.emplace(rule.name);
  for (const auto& rule : AnyTracker::Twin::rules()) {
    if ((rules & 1U) != 0) actions.erase(std::string(rule.name));
    rules >>= 1U;
  }
  return {actions.begin(), actions.end()};
}

template <class AnyTracker>
spec::Fields coverage() {
  static std::uint64_t taken = 0;
  AnyTracker::observer().tap = [](const Events& /*events*/, const AnyTracker& tracker) {
    taken |= tracker.taken();
  };
  return take_every_action(steps_of<AnyTracker>(),
                           [] { return actions_outside<AnyTracker>(taken); });
}

template <class AnyTracker>
bool is_followed(const Events& events) {
  AnyTracker tracker;
  const auto fits = [&](const Event& event) { return !tracker.step(event); };
  return std::all_of(events.begin(), events.end(), fits) && !tracker.finish();
}

/// Changes, renames, drops and repeats each event in turn. Returns how many traces that made.
template <class AnyTracker>
std::uint64_t refuse_corruptions(const Model& model, const Events& trace) {
  if (!is_followed<AnyTracker>(trace)) throw std::runtime_error("an intact trace is refused");
  std::uint64_t refused = 0;
  for (std::ptrdiff_t index = 0; index < std::ssize(trace); ++index) {
    const Event event = *(trace.begin() + index);
    const auto refuse = [&](const char* what, auto corrupt) {
      Events copy = trace;
      corrupt(copy, copy.begin() + index);
      if (is_followed<AnyTracker>(copy)) {
        throw std::runtime_error(std::string(event.action) + what + " in " +
                                 model.description().name);
      }
      ++refused;
    };
    const Leeway free = leeway(AnyTracker(), event);
    if (!free.chooses_value) refuse(" may give another value", [](auto&, auto at) { ++at->value; });
    if (free.stands_alone) continue;
    if (event.subject != 0)
      refuse(" may name another future", [](auto&, auto at) { ++at->subject; });
    if (!free.is_optional)
      refuse(" may be dropped", [](auto& events, auto at) { events.erase(at); });
    refuse(" may be repeated", [&](auto& events, auto at) { events.insert(at, event); });
  }
  return refused;
}

template <class AnyTracker>
spec::Fields corrupted() {
  static Events last;
  AnyTracker::observer().tap = [](const Events& events, const AnyTracker& /*tracker*/) {
    last = events;
  };
  return corrupt_each_model(steps_of<AnyTracker>(), [](const Model& model) {
    return refuse_corruptions<AnyTracker>(model, last);
  });
}

}  // namespace
}  // namespace ctlpool::model::refinement_checks

int main(int argc, char** argv) {
  using namespace ctlpool::model;
  using namespace ctlpool::model::refinement_checks;
  const std::string name = argc == 2 ? argv[1] : "";
  if (name == "coverage_futures") return run_check(name, coverage<FutureTracker>);
  if (name == "coverage_timers") return run_check(name, coverage<TimerTracker>);
  if (name == "corrupted_futures") return run_check(name, corrupted<FutureTracker>);
  if (name == "corrupted_timers") return run_check(name, corrupted<TimerTracker>);
  if (name == "coverage_waits") return run_check(name, coverage<WaitTracker>);
  if (name == "coverage_groups") return run_check(name, coverage<GroupTracker>);
  if (name == "corrupted_waits") return run_check(name, corrupted<WaitTracker>);
  if (name == "corrupted_groups") return run_check(name, corrupted<GroupTracker>);
  std::cerr << "usage: ctlpool_refinement_part_checks "
               "(coverage|corrupted)_(futures|timers|waits|groups)\n";
  return 2;
}
