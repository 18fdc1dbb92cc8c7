// SPDX-License-Identifier: MIT
// That refinement against the pool's spec is not empty.
#include "refinement_checks.hpp"

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "refinement/pool.hpp"

namespace ctlpool::model::refinement_checks {
namespace {

spec::Fields coverage() {
  std::set<std::string_view> wanted;
  for (const spec::Rule& rule : spec::all_rules()) wanted.insert(rule.name);
  tap_traces([&wanted](const Trace& trace) {
    for (const Trace::Event& event : trace.events) wanted.erase(event.action);
  });
  return take_every_action("traces",
                           [&] { return std::vector<std::string>(wanted.begin(), wanted.end()); });
}

bool follows(PoolTracker& tracker, const Trace::Event& event) {
  const auto& [thread, action, value, is_name] = event;
  return !(is_name ? tracker.name(thread, action, value) : tracker.step(thread, action, value));
}

bool is_followed(const Trace& trace) {
  PoolTracker tracker;
  tracker.begin(trace.shape);
  for (const Trace::Event& event : trace.events) {
    if (!follows(tracker, event)) return false;
  }
  return !tracker.finish();
}

/// Changes, drops, repeats and stops at each event in turn. Returns how many traces that made.
std::uint64_t refuse_corruptions(const Trace& trace) {
  // Changing these can give another behaviour of the spec, which would rightly be followed.
  const std::set<std::string_view> choose_their_value{"Offer", "SetLimits", "ResizeCountQueue"};
  const std::set<std::string_view> may_stand_alone{"Evict", "AwaitReturns", "WakeAll"};
  // Anyone may offer room in vain, but an offer that is owed must be made.
  const std::set<std::string_view> offers{"RoomOffer", "RoomOfferAll"};

  if (!is_followed(trace)) throw std::runtime_error("an intact trace is refused");
  std::uint64_t refused = 0;
  bool has_terminated = false;
  PoolTracker so_far;
  so_far.begin(trace.shape);
  for (std::ptrdiff_t index = 0; index < std::ssize(trace.events); ++index) {
    const Trace::Event event = *(trace.events.begin() + index);
    const auto refuse = [&](const char* what, auto corrupt) {
      Trace copy = trace;
      corrupt(copy.events, copy.events.begin() + index);
      if (is_followed(copy)) throw std::runtime_error(std::string(event.action) + what);
      ++refused;
    };
    if (event.is_name) {
      refuse(" may name the next task", [](auto&, auto at) { at->value += 1; });
      refuse(" may name the task before", [](auto&, auto at) { at->value -= 1; });
    } else if (!choose_their_value.contains(event.action)) {
      refuse(" may give another count", [](auto&, auto at) { at->value += 1; });
      refuse(" may give another state", [](auto&, auto at) { at->value += spec::count_range; });
    }
    const auto drop = [](auto& events, auto at) { events.erase(at); };
    if (offers.contains(event.action)) {
      if (so_far.continues(event.thread, event.action)) refuse(" may be dropped", drop);
    } else if (!may_stand_alone.contains(event.action)) {
      refuse(" may be dropped", drop);
      refuse(" may be repeated", [&](auto& events, auto at) { events.insert(at, event); });
    }
    if (!has_terminated) {
      refuse(" may be cut off", [](auto& events, auto at) { events.erase(at, events.end()); });
    }
    has_terminated = has_terminated || event.action == "AwaitReturns";
    follows(so_far, event);
  }
  return refused;
}

spec::Fields corrupted() {
  Trace last;
  tap_traces([&last](const Trace& trace) { last = trace; });
  return corrupt_each_model("traces",
                            [&](const Model& /*model*/) { return refuse_corruptions(last); });
}

}  // namespace
}  // namespace ctlpool::model::refinement_checks

int main(int argc, char** argv) {
  using namespace ctlpool::model::refinement_checks;
  const std::string name = argc == 2 ? argv[1] : "";
  if (name == "coverage") return run_check(name, coverage);
  if (name == "corrupted") return run_check(name, corrupted);
  std::cerr << "usage: ctlpool_refinement_checks coverage|corrupted\n";
  return 2;
}
