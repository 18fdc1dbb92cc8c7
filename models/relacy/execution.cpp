// SPDX-License-Identifier: MIT
// Which thread runs next.
#include "execution.hpp"

#include <algorithm>
#include <bit>

namespace ctlpool::model::detail {
namespace {

/// Relacy's stacks have 64 KiB and no guard page. Throwing an exception needs some of the rest.
constexpr std::uintptr_t stack_limit = std::uintptr_t{48} * 1024;

std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

}  // namespace

Execution execution;

void Execution::begin(const Model& model, Search& search, Counterexample* trace) {
  model_ = &model;
  search_ = &search;
  trace_ = trace;
  fibers[0] = Fiber{.name = "scenario"};
  fiber_count = 1;
  object_count = 0;
  left = model.description().bounds;
  exploring = true;
  clock_ = TimePoint(std::chrono::hours(1));
  segment = {};
  ctl_word = nullptr;
  observers.clear();
  kinds_named.clear();
  decisions_ = 0;

  const Untracked untracked;
  schedule_.clear();
  schedule_.reserve(max_decisions);
}

unsigned Execution::run_thread(unsigned thread) {
  running = thread;
  Fiber& fiber = self();
  fiber.stack_base = stack_position();
  fiber.just_resumed = true;
  if (thread == 0) {
    model_->run_scenario();
  } else {
    relacy::acquire(fiber.handle);
    fiber.entry(fiber.argument);
    if (fiber.name == nullptr) offer_switch();  // workers_alive() can tell this moment from its end
    relacy::release(fiber.handle);
    touch({.writes = objects[fiber.handle].bit});
  }
  expect(fiber.locks_held == 0, "a thread ended with a mutex locked", fiber.site);
  fiber.history = mix(fiber.history, 0);
  fiber.finished = true;
  record("ends", {"", 0});

  const bool last = std::all_of(fibers.begin(), fibers.begin() + fiber_count,
                                [](const Fiber& other) { return other.finished; });
  for (Observer* observer : observers) {
    const Untracked untracked;
    observer->thread_finished(thread);
    if (last) observer->end_execution();
  }
  if (last) segment.switch_threads(thread, no_thread);
  running = last ? no_thread : pick_thread(Decision::Kind::hand_over);
  return running;
}

void Execution::offer_switch(Need need, unsigned target) {
  Fiber& fiber = self();
  fiber.need = need;
  fiber.target = target;
  fiber.history = mix(fiber.history, fiber.site.line);
  count_decision();
  if (need != Need::nothing && !can_run(running)) {
    touch({.reads = objects[target].bit});
    switch_threads(Decision::Kind::hand_over);
  } else if (exploring && !fiber.just_resumed && search_->may_preempt_at(decisions_)) {
    switch_threads(Decision::Kind::preemption);
  }
  fiber.need = Need::nothing;
  fiber.just_resumed = false;
}

void Execution::block_until(Need need, unsigned target) {
  Fiber& fiber = self();
  fiber.need = need;
  fiber.target = target;
  fiber.history = mix(fiber.history, fiber.site.line);
  if (!can_run(running)) {
    switch_threads(Decision::Kind::hand_over);
    fiber.just_resumed = true;
  }
  fiber.need = Need::nothing;
}

unsigned Execution::choose(unsigned options) {
  unsigned option = first_of(options);
  if (exploring && !std::has_single_bit(options)) {
    count_decision();
    option = decide(Decision::Kind::value, options, option);
  }
  self().history = mix(self().history, option);
  return option;
}

bool Execution::inject(unsigned& budget) {
  if (choose(budget != 0 ? 0b11 : 0b01) == 0) return false;
  --budget;
  return true;
}

bool Execution::may_time_out(const Fiber& fiber) const {
  return exploring && left.timeouts != 0 && fiber.deadline != TimePoint::max();
}

bool Execution::can_run(unsigned thread) const {
  const Fiber& fiber = fibers[thread];
  switch (fiber.need) {
    case Need::nothing:
      return !fiber.finished;
    case Need::notification:
      if (!fiber.notified && clock_ < fiber.deadline) return false;
      [[fallthrough]];
    case Need::mutex:
      return objects[fiber.target].thread == no_thread;
    case Need::gate:
      return objects[fiber.target].value != 0;
    case Need::thread_end:
      return fibers[fiber.target].finished;
    case Need::actors_end:
      return std::none_of(fibers.begin(), fibers.begin() + fiber_count, [&](const Fiber& other) {
        return other.parent == thread && other.name != nullptr && !other.finished;
      });
    case Need::change:
      return fiber.saw_change;
    case Need::rest:
      break;
  }
  return false;
}

unsigned Execution::runnable_threads() const {
  unsigned runnable = 0;
  unsigned settling = 0;
  for (unsigned thread = 0; thread < fiber_count; ++thread) {
    if (can_run(thread)) runnable |= 1U << thread;
    if (fibers[thread].need == Need::rest) settling |= 1U << thread;
  }
  return runnable != 0 ? runnable : settling;
}

bool Execution::pass_time() {
  TimePoint next = TimePoint::max();
  for (unsigned thread = 0; thread < fiber_count; ++thread) {
    const Fiber& fiber = fibers[thread];
    if (fiber.need == Need::notification && fiber.deadline > clock_) {
      next = std::min(next, fiber.deadline);
    }
  }
  if (next == TimePoint::max()) return false;
  clock_ = next;
  return true;
}

unsigned Execution::pick_thread(Decision::Kind kind) {
  unsigned timing_out = 0;
  unsigned waking = 0;
  for (unsigned thread = 0; exploring && thread < fiber_count; ++thread) {
    const Fiber& fiber = fibers[thread];
    if (fiber.need != Need::notification || objects[fiber.target].thread != no_thread) continue;
    if (may_time_out(fiber)) timing_out |= 1U << thread;
    if (left.spurious != 0) waking |= 1U << thread;
  }

  unsigned runnable = runnable_threads();
  if (runnable == 0 && left.time_passes) {
    if (waking != 0 && choose(0b11) == 1) runnable = waking;  // before the clock jumps
    while (runnable == 0 && pass_time()) runnable = runnable_threads();
  }
  // A spurious wake-up is never owed, so it does not end a deadlock.
  if ((runnable | timing_out) == 0) fail_in_deadlock();

  if (kind == Decision::Kind::hand_over) count_decision();
  const unsigned options = runnable | timing_out | waking;
  const unsigned first = first_of(runnable != 0 ? runnable : timing_out);
  const unsigned usual = kind == Decision::Kind::preemption ? running : first;
  if (exploring && !std::has_single_bit(options)) return decide(kind, options, usual);
  if (kind == Decision::Kind::hand_over) segment.switch_threads(running, usual);
  return usual;
}

unsigned Execution::decide(Decision::Kind kind, unsigned options, unsigned usual) {
  auto state = static_cast<std::uint64_t>(clock_.time_since_epoch().count());
  for (unsigned thread = 0; thread < fiber_count; ++thread) {
    state = mix(state, fibers[thread].history);
  }
  segment.switch_threads(running, no_thread);
  const unsigned option = search_->decide({kind, decisions_, options, usual, state}, segment);
  expect(!search_->diverged(),
         "Deterministic: the scenario behaved differently on the same schedule", self().site);
  segment = {};
  if (option != usual) schedule_.push_back({decisions_, option});
  return option;
}

void Execution::count_decision() {
  expect(++decisions_ < max_decisions, "livelock: the execution does not end", self().site);
  expect(self().stack_base - stack_position() < stack_limit,
         "a thread needs more than 48 KiB of stack", self().site);
}

void Execution::switch_threads(Decision::Kind kind) {
  const unsigned next = pick_thread(kind);
  if (next == running) return;
  running = next;
  relacy::switch_to(next);
}

ObjectState& Execution::use(const Object& object, Site site) {
  self().site = site;
  const unsigned slot = object.slot();
  expect(slot < object_count && objects[slot].address == &object, "use after destruction", site);
  if (!relacy::read_cell(slot)) {
    fail_in_race(
        slot, "data race: nothing orders this use after the last write or the construction", site);
  }
  record_access(slot, false, site);
  return objects[slot];
}

void Execution::depend_on(ObjectState& object) {
  self().history = mix(self().history, object.history);
  object.readers |= 1U << running;
  touch({.reads = object.bit});
}

void Execution::modify(ObjectState& object) {
  depend_on(object);
  object.history = self().history;
  touch({.writes = object.bit});
  self().just_resumed = false;
  for (unsigned others = object.readers & ~(1U << running); others != 0; others &= others - 1) {
    fibers[first_of(others)].saw_change = true;
  }
}

TimePoint Execution::read_clock() {
  touch({.reads = std::uint64_t{1} << clock_bit});
  const auto ticks = static_cast<std::uint64_t>(clock_.time_since_epoch().count());
  self().history = mix(self().history, ticks);
  return clock_;
}

void Execution::set_clock(TimePoint time) {
  touch({.writes = std::uint64_t{1} << clock_bit});
  clock_ = time;
}

}  // namespace ctlpool::model::detail
