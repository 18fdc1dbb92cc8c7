// SPDX-License-Identifier: MIT
// What each thread waits for, and the steps between two turns.
#include "execution.hpp"

#include <algorithm>

namespace ctlpool::model::detail {
namespace {

/// Relacy's stacks have 64 KiB and no guard page. Throwing an exception needs some of the rest.
constexpr std::uintptr_t stack_limit = std::uintptr_t{48} * 1024;

std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

}  // namespace

Execution execution;

void Execution::begin(const Model& model, const Course& course, Counterexample* trace) {
  model_ = &model;
  search_ = course.search;
  trace_ = trace;
  fiber_count = live_count_ = object_count = 0;
  add_fiber({.name = "scenario"});
  left = model.description().bounds;
  exploring = true;
  now_ = std::chrono::nanoseconds(std::chrono::hours(1)).count();
  ctl_word = nullptr;
  observers.clear();
  kinds_named.clear();
  notes = {};
  Course with_state = course;
  with_state.state = state;
  chooser.rewind();
  chooser.begin(with_state, notes, choices_);
}

Fiber& Execution::add_fiber(Fiber fiber) {
  fiber.id = fiber_count++;
  return *(live_[live_count_++] = &(fibers[fiber.id] = fiber));
}

unsigned Execution::run_thread(unsigned thread) {
  current = thread;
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

  const bool last = --live_count_ == 0;
  (void)std::remove(live_.begin(), live_.begin() + live_count_ + 1, &fiber);
  for (Observer* observer : observers) {
    const Untracked untracked;
    observer->thread_finished(thread);
    if (last) observer->end_execution();
  }
  if (last) chooser.segment.switch_threads(thread, no_thread);
  return current = last ? no_thread : next_thread(Decision::Kind::hand_over);
}

void Execution::offer_switch(Wait* wait) {
  Fiber& fiber = self();
  fiber.wait = wait;
  fiber.history = mix(fiber.history, fiber.site.line);
  open_decision();
  if (!can_run(fiber)) {
    touch({.reads = objects[wait->target].bit});
    switch_threads(Decision::Kind::hand_over);
  } else if (exploring && !fiber.just_resumed && chooser.considers_preempting(true, [&] {
               return describe(fiber, Candidate::Kind::ready);
             })) {
    switch_threads(Decision::Kind::preemption);
  }
  fiber.wait = nullptr;
  fiber.just_resumed = false;
}

void Execution::block_until(Wait wait) {
  Fiber& fiber = self();
  fiber.wait = &wait;
  fiber.history = mix(fiber.history, fiber.site.line);
  if (wait.need == Need::rest || !can_run(fiber)) {
    switch_threads(Decision::Kind::hand_over);
    fiber.just_resumed = true;
  }
  fiber.wait = nullptr;
}

bool Execution::may_end_wait(const Fiber& fiber) const {
  return fiber.wait->need != Need::notification || objects[fiber.wait->target].thread == no_thread;
}

bool Execution::has_what_it_needs(const Fiber& fiber) const {
  const Wait& wait = *fiber.wait;
  const auto no_thread_is = [&](const auto& holds) {
    return std::none_of(live_threads().begin(), live_threads().end(), holds);
  };
  switch (wait.need) {
    case Need::notification:
      return wait.queue == nullptr;
    case Need::mutex:
      return objects[wait.target].thread == no_thread;
    case Need::gate:
      return objects[wait.target].value != 0;
    case Need::thread_end:
      return fibers[wait.target].finished;
    case Need::actors_end:
      return no_thread_is(
          [&](const Fiber* other) { return other->parent == fiber.id && other->name != nullptr; });
    case Need::change:
      return fiber.saw_change;
    case Need::rest:
      break;
  }
  return no_thread_is([&](const Fiber* other) {
    return other->wait == nullptr || (other->wait->need != Need::rest && can_run(*other));
  });
}

std::uint64_t Execution::state() {
  auto hash = static_cast<std::uint64_t>(execution.now_);
  for (unsigned thread = 0; thread < execution.fiber_count; ++thread)
    hash = mix(hash, execution.fibers[thread].history);
  return hash;
}

void Execution::open_decision() {
  chooser.open_decision(current, 0);
  expect(chooser.number() < max_decisions, "livelock: the execution does not end", self().site);
  expect(self().stack_base - stack_position() < stack_limit,
         "a thread needs more than 48 KiB of stack", self().site);
  expect(search_ == nullptr || !search_->diverged(),
         "Deterministic: the scenario behaved differently on the same schedule", self().site);
}

unsigned Execution::next_thread(Decision::Kind kind) {
  return pick_thread(kind, list_candidates()).id;
}

void Execution::switch_threads(Decision::Kind kind) {
  const unsigned next = next_thread(kind);
  if (std::exchange(current, next) != next) relacy::switch_to(next);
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
  note_use(object);
  object.readers |= 1U << current;
}

void Execution::modify(ObjectState& object) {
  depend_on(object);
  note_change(object);
  self().just_resumed = false;
  for (unsigned others = object.readers & ~(1U << current); others != 0; others &= others - 1) {
    fibers[first_of(others)].saw_change = true;
  }
}

Nanoseconds Execution::local_time() {
  touch({.reads = std::uint64_t{1} << clock_bit});
  self().history = mix(self().history, static_cast<std::uint64_t>(now_));
  return now_;
}

void Execution::set_clock(Nanoseconds time) {
  touch({.writes = std::uint64_t{1} << clock_bit});
  now_ = time;
}

}  // namespace ctlpool::model::detail
