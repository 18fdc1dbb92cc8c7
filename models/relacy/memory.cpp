// SPDX-License-Identifier: MIT
// The lifetime of shared objects, and the operations on atomics and plain cells.
#include <new>

#include "ctl_word.hpp"
#include "execution.hpp"

namespace ctlpool::model::detail {
namespace {

/// An object may be destroyed while a thread waits to use it, so the check comes after the switch.
ObjectState& reach_atomic(const Object& atomic, Site site) {
  execution.self().site = site;
  execution.offer_switch();
  return execution.use(atomic, site);
}

void set_value(ObjectState& atomic, std::uint64_t value, const char* action, Site site) {
  const std::uint64_t before = std::exchange(atomic.value, value);
  execution.modify(atomic);
  execution.record_value(action, atomic, value, site);
  if (!atomic.is_ctl_word) return;
  if (const char* const broken = ctl::judge_change(before, value)) fail(broken, site);
}

std::uint64_t apply(Update how, std::uint64_t value, std::uint64_t operand) {
  switch (how) {
    case Update::add:
      return value + operand;
    case Update::bit_and:
      return value & operand;
    case Update::bit_or:
      return value | operand;
    default:
      return operand;
  }
}

void check_unused(const ObjectState& object, unsigned slot, Site site) {
  if (object.kind == Object::Kind::thread) {
    expect(object.thread == no_thread, "Joined: a thread was never joined", site);
  } else if (object.kind == Object::Kind::mutex) {
    expect(object.thread == no_thread, "a locked mutex was destroyed", site);
  } else if (object.kind == Object::Kind::condition) {
    expect(execution.waiters_in(&object) == 0,
           "a condition was destroyed while a thread waits on it", site);
  }
  if (!relacy::write_cell(slot)) {
    execution.fail_in_race(slot, "data race: nothing orders this destruction after a use", site);
  }
}

}  // namespace

Object::Object(Kind kind, Site site, std::uint64_t initial) noexcept
    : slot_(execution.object_count) {
  expect(execution.current != no_thread, "a ModelSync object was made outside a scenario", site);
  expect(slot_ < relacy::max_objects, "an execution may make at most 512 shared objects", site);
  ++execution.object_count;
  Fiber& creator = execution.self();
  creator.history = mix(creator.history, site.line);
  ObjectState& object = execution.objects[slot_];
  object = {
      .address = this, .kind = kind, .value = initial, .history = creator.history, .site = site};

  // Not the slot, which depends on the order in which threads made their objects.
  const unsigned first_bit = 8 * (max_threads - execution.current);
  if (kind != Kind::cell) {
    object.bit = std::uint64_t{1} << (first_bit + creator.objects_made++) % clock_bit;
  }

  if (kind == Kind::atomic) {
    relacy::create_atomic(slot_, initial);
    object.is_ctl_word = ctl::is_declared_in(site.file);
    if (object.is_ctl_word) execution.ctl_word = &object;
  } else if (kind != Kind::cell) {
    relacy::create_edge(slot_);
  }
  relacy::create_cell(slot_);
  execution.record_access(slot_, true, site);
}

Object::~Object() {
  expect(slot_ < execution.object_count && execution.objects[slot_].address == this,
         "an object was destroyed twice", execution.self().site);
  ObjectState& object = execution.objects[slot_];
  check_unused(object, slot_, object.site);
  if (object.kind == Kind::atomic) relacy::destroy_atomic(slot_);
  execution.touch({.writes = object.bit});
  object.address = nullptr;
}

std::uint64_t load(const Object& atomic, std::memory_order order, Site site) noexcept {
  ObjectState& state = reach_atomic(atomic, site);
  execution.depend_on(state);
  const unsigned stale_reads = execution.left.stale_reads;
  const std::uint64_t value = relacy::load(atomic.slot(), order);
  const bool stale = execution.left.stale_reads != stale_reads;
  if (stale) execution.self().saw_change = true;
  execution.record_value(stale ? "stale load" : "load", state, value, site, !stale);
  return value;
}

void store(Object& atomic, std::uint64_t value, std::memory_order order, Site site) noexcept {
  ObjectState& state = reach_atomic(atomic, site);
  relacy::store(atomic.slot(), value, order);
  set_value(state, value, "store", site);
}

std::uint64_t update(Object& atomic, Update how, std::uint64_t operand, std::uint64_t mask,
                     std::memory_order order, Site site) noexcept {
  ObjectState& state = reach_atomic(atomic, site);
  const std::uint64_t before = state.value;
  const std::uint64_t after = apply(how, before, operand) & mask;
  relacy::exchange(atomic.slot(), after, order);
  set_value(state, after, "update", site);
  return before;
}

bool compare_exchange(Object& atomic, Comparison& comparison, Site site) noexcept {
  ObjectState& state = reach_atomic(atomic, site);
  if (state.value != comparison.expected ||
      (comparison.weak && execution.inject(execution.left.spurious) != 0)) {
    relacy::fail_exchange(atomic.slot(), comparison.failure);
    comparison.expected = state.value;
    execution.depend_on(state);
    execution.record_value("lost CAS", state, state.value, site);
    return false;
  }
  relacy::exchange(atomic.slot(), comparison.desired, comparison.success);
  set_value(state, comparison.desired, "CAS", site);
  return true;
}

// A cell needs no switch and no history: its accesses are ordered by other operations, or race.
void read(const Object& cell, Site site) noexcept { execution.use(cell, site); }

void write(Object& cell, Site site) noexcept {
  execution.use(cell, site).site = site;
  if (!relacy::write_cell(cell.slot())) {
    execution.fail_in_race(cell.slot(), "data race: nothing orders this write after a read", site);
  }
  execution.record_access(cell.slot(), true, site);
}

void* allocate_block(std::size_t bytes) noexcept {
  if (execution.inject(execution.left.block_failures) == 0) return ::operator new(bytes);
  execution.record("out of memory", execution.self().site);
  return nullptr;
}

}  // namespace ctlpool::model::detail
