// SPDX-License-Identifier: MIT
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <utility>

#include "../relacy/observer.hpp"
#include "../relacy/scenario.hpp"
#include "pool.hpp"

namespace ctlpool::model {

void PoolTracker::begin(const PoolShape& shape) {
  const auto small = [](std::size_t size) {
    return static_cast<spec::Small>(std::min<std::size_t>(size, spec::unbounded));
  };
  constants_ = {.clients = most_threads,
                .limits = {small(shape.core), small(shape.max), shape.core_timeout},
                .capacity = small(shape.capacity),
                .threads_first = shape.threads_first,
                .may_block = true,
                .offers_slots = shape.capacity < spec::unbounded,
                .waits_idle = true};
  state_ = spec::init(constants_);
  roles_ = {};
  names_tasks_ = shape.names_tasks;
  names_ = {};
}

PoolTracker::Objection PoolTracker::step(unsigned thread, std::string_view action,
                                         std::uint64_t value) {
  Roles& roles = roles_.at(thread);
  const spec::Rule* rule = choose_rule(roles, action, value);
  if (rule == nullptr) {
    return std::string(action) + " where the spec expects " +
           (roles.empty() ? "a new call" : expected_of(roles.back()));
  }

  const bool submits =
      rule->at == spec::At::nothing && (action == "AdmitReadWord" || action == "RoomJoin");
  const std::uint64_t choice = submits ? free_place() : value;
  if (names_tasks_) {
    const Objection objection = names_.step(thread, action, choice, state_, roles.back());
    if (objection) return objection;
  }
  const spec::Outcome outcome = spec::perform(constants_, state_, roles.back(), *rule, choice);
  if (outcome != value) {
    return std::string(action) + " gave " + std::to_string(value) + ", but in the spec it " +
           (outcome ? "gives " + std::to_string(*outcome) : "is not enabled");
  }
  if (state_.threads[roles.back()].plan.empty()) roles.pop_back();
  return {};
}

PoolTracker::Objection PoolTracker::name(unsigned thread, std::string_view verb,
                                         std::uint64_t task) {
  const Roles& roles = roles_.at(thread);
  if (verb != "starts") return names_.tell(thread, verb, task);
  return names_.start(task, roles.empty() ? spec::Todo() : state_.threads[roles.back()].now());
}

bool PoolTracker::continues(unsigned thread, std::string_view action) const {
  const Roles& roles = roles_.at(thread);
  return !roles.empty() &&
         spec::find_rule(state_.threads[roles.back()].now().at, action) != nullptr;
}

PoolTracker::Objection PoolTracker::finish() const {
  for (spec::Small role = 0; role < state_.threads.size(); ++role) {
    if (!state_.threads[role].plan.empty()) return "the trace ends before " + expected_of(role);
  }
  if (!state_.awaited) return "the trace ends before AwaitReturns";
  return names_.finish();
}

/// Goes on in the thread's present role, or else takes up a new one.
const spec::Rule* PoolTracker::choose_rule(Roles& roles, std::string_view action,
                                           std::uint64_t value) const {
  const auto rule_of = [&](std::uint64_t role) {
    return spec::find_rule(state_.threads[role].now().at, action);
  };
  if (const spec::Rule* rule = roles.empty() ? nullptr : rule_of(roles.back())) return rule;

  std::uint64_t role = 0;
  if (action == "WorkerBegin") {
    role = constants_.clients + value - 1;
  } else {
    while (role < constants_.clients && !state_.threads[role].plan.empty()) ++role;
  }
  const spec::Rule* rule = role < state_.threads.size() ? rule_of(role) : nullptr;
  if (rule != nullptr) roles.push_back(static_cast<spec::Small>(role));
  return rule;
}

/// The spec holds only so many tasks, so a new one takes the place of one that is settled.
spec::Small PoolTracker::free_place() const {
  spec::Small task = 1;
  while (state_.fate.at(task) == spec::Fate::pending) ++task;
  return task;
}

std::string PoolTracker::expected_of(spec::Small role) const {
  std::string names;
  for (const spec::Rule& rule : spec::rules_at(state_.threads[role].now().at)) {
    names += (names.empty() ? "" : " or ") + std::string(rule.name);
  }
  return names;
}

namespace {

class RefinementObserver final : public Observer {
 public:
  std::function<void(const Trace&)> tap;

  void attach(const PoolShape& shape) {
    const Untracked untracked;
    tracker_.begin(shape);
    trace_.shape = shape;
    trace_.events.clear();
    observe(*this);
  }

  void begin_model() override { traces_ = steps_ = 0; }

  void step(unsigned thread, const char* action, std::uint64_t value) override {
    if (std::strchr(action, '.') != nullptr) return;  // of another spec, as in "Future.Begin"
    ++steps_;
    fail_on(tracker_.step(thread, action, value));
    if (tap) trace_.events.push_back({thread, action, value});
  }

  void name(unsigned thread, const char* verb, const char* kind, std::uint64_t number) override {
    if (kind != std::string_view("task")) return;
    fail_on(tracker_.name(thread, verb, number));
    if (tap) trace_.events.push_back({thread, verb, number, true});
  }

  void end_execution() override {
    ++traces_;
    fail_on(tracker_.finish());
    if (tap) tap(trace_);
  }

  [[nodiscard]] Counts counts() const override { return {{"traces", traces_}, {"steps", steps_}}; }
  [[nodiscard]] const char* promises() const override {
    return "StateRises CountExact WithinMax HasCause";
  }

 private:
  static void fail_on(const PoolTracker::Objection& objection) {
    if (objection) fail("Refinement: " + *objection);
  }

  PoolTracker tracker_;
  Trace trace_;
  std::uint64_t traces_ = 0;
  std::uint64_t steps_ = 0;
};

RefinementObserver refinement_observer;

}  // namespace

void refine(const PoolShape& shape) { refinement_observer.attach(shape); }

void tap_traces(std::function<void(const Trace&)> tap) { refinement_observer.tap = std::move(tap); }

}  // namespace ctlpool::model
