// SPDX-License-Identifier: MIT
#include "graph_atomics.hpp"

#include <algorithm>

#include "loops.hpp"
#include "scheduler.hpp"
#include "shadow.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

using Writes = graph::Access::Writes;

struct Version {
  Bits value = 0;
  VectorClock released;
  Nanoseconds time = 0;
};

/// An atomic, from one plain write to the next.
struct Location {
  std::uint64_t key = 0;
  unsigned era = 0;
  std::size_t size = 0;
  List<Version*> versions;  ///< In their modification order, from its first value.

  void renew(std::uint64_t seed, Bits value) {
    key = mix(era == graph_era ? key : mix(seed, graph_era), 0) | 1;
    era = graph_era;
    versions.clear();
    versions.push_back(arena_new<Version>());
    versions[0]->value = value;
  }
  [[nodiscard]] Version& aged(unsigned age) const { return *versions[versions.size() - 1 - age]; }
  Version& insert(unsigned age, Bits value) {
    versions.push_back(arena_new<Version>());
    std::rotate(versions.end() - 1 - age, versions.end() - 1, versions.end());
    Version& version = aged(age);
    version.value = value;
    version.time = self->time;
    return version;
  }
};

constinit Table<Location*> locations;
constinit Location clock_location;

graph::Mode mode_of(Order order) {
  return {acquires(order), releases(order), order == Order::seq_cst};
}

Location& location_of(AtomicCell cell) {
  SyncObject& object = sync_object(cell.memory);
  Location*& location = locations[object.address];
  if (location == nullptr) location = arena_new<Location>();
  for (const SyncObject* other = object.neighbour; other != &object; other = other->neighbour) {
    if (other->graph_era == graph_era && other->address < object.address + cell.size &&
        object.address < other->address + locations.find(other->address)->size)
      leave_graph("atomics that overlap");
  }
  object.size = 0;  // so that its newest stores are not taken for the last that it had
  if (std::exchange(object.graph_era, graph_era) != graph_era) {
    location->renew(object.address, read_memory(cell));
    location->size = cell.size;
  }
  if (location->size != cell.size) leave_graph("atomics that overlap");
  if (location->aged(0).value != read_memory(cell)) leave_graph("a store that it cannot see");
  return *location;
}

void write(AtomicCell cell, Location& location, unsigned age, Bits value, Order order,
           const Version* continued) {
  Version& version = location.insert(age, value);
  if (age == 0) write_memory(cell, value);
  if (continued != nullptr) version.released.join(continued->released);
  releases(order) ? self->release(version.released) : version.released.join(self->fence_released);
  if (continued == nullptr || continued->value != value) forget_loop();
}

/// `order` is for when it writes.
Bits read(AtomicCell cell, graph::Access asked, Order order, Order reading_order,
          const char* reading) {
  pause_for_turn();
  ++self->operations;
  Location& location = location_of(cell);
  asked.location = location.key;
  asked.initial = location.versions[0]->value;
  asked.mode = mode_of(order);
  if (!asked.reading_mode.is_never_stale) asked.reading_mode = mode_of(reading_order);
  const unsigned age = load_in_graph(asked, location.versions.size());
  const Version& source = location.aged(age);
  const bool writes = asked.writes == Writes::always ||
                      (asked.writes == Writes::if_expected && source.value == asked.expected);
  access(cell.memory, cell.size, writes ? Touch::atomic_write : Touch::atomic_read);
  (acquires(writes ? order : reading_order) ? self->clock : self->fence_acquires)
      .join(source.released);
  self->time = std::max(self->time, source.time);
  if (!writes) {
    const bool is_stale = age != 0;
    record_value(is_stale ? Role::notable : Role::routine, is_stale ? "loads STALE" : reading, cell,
                 source.value);
    return source.value;
  }
  const Bits value =
      asked.update != nullptr ? asked.update(source.value, asked.operand) : asked.operand;
  write(cell, location, age, value, order, &source);
  record_value(Role::notable, age == 0 ? "updates" : "updates, BEFORE an earlier store,", cell,
               value);
  return source.value;
}

std::uint64_t hash_of(Bits one, Bits other) {
  const auto fold = [](Bits bits) {
    return mix(static_cast<std::uint64_t>(bits), static_cast<std::uint64_t>(bits >> 64));
  };
  return mix(fold(one), fold(other));
}

/// It releases and acquires nothing.
Nanoseconds use_clock(graph::Access asked) {
  pause_for_turn();
  if (clock_location.era != graph_era) clock_location.renew(0, 0);
  asked.location = clock_location.key;
  asked.mode.is_seq_cst = asked.reading_mode.is_seq_cst = true;
  const unsigned age = load_in_graph(asked, clock_location.versions.size());
  const Bits time = clock_location.aged(age).value;
  if (asked.update != nullptr) clock_location.insert(age, asked.update(time, asked.operand));
  return static_cast<Nanoseconds>(time);
}

}  // namespace

Bits graph_load(AtomicCell cell, Order order) {
  if (const std::optional<Bits> same = arrive_at_load(cell, 0)) return *same;
  const Bits value = read(cell, {}, order, order, "loads");
  note_loaded(value, false);
  return value;
}

Bits graph_load_futex(AtomicCell cell) {
  return read(cell, {.reading_mode = {.is_seq_cst = true, .is_never_stale = true}}, Order::relaxed,
              Order::relaxed, "loads");
}

void graph_store(AtomicCell cell, Bits value, Order order) {
  forget_loop();
  pause_for_turn();
  ++self->operations;
  Location& location = location_of(cell);
  const unsigned age = store_in_graph({.location = location.key,
                                       .mode = mode_of(order),
                                       .writes = Writes::always,
                                       .operand = value},
                                      location.versions.size());
  access(cell.memory, cell.size, Touch::atomic_write);
  write(cell, location, age, value, order, nullptr);
  record_value(Role::notable, age == 0 ? "stores" : "stores, BEFORE an earlier store,", cell,
               value);
}

Bits graph_update(AtomicCell cell, Update how, Bits operand, Order order) {
  if (const std::optional<Bits> same = arrive_at_load(cell, hash_of(operand, 0))) return *same;
  const Bits old =
      read(cell, {.writes = Writes::always, .operand = operand, .update = how}, order, order, "");
  note_loaded(old, false);
  return old;
}

bool graph_compare_exchange(AtomicCell cell, Comparison& comparison) {
  const auto [expected, desired, success, failure, is_weak] = comparison;
  if (const std::optional<Bits> same = arrive_at_load(cell, hash_of(expected, desired)))
    return (comparison.expected = *same) == expected;
  const bool must_fail = is_weak && scheduler.inject(scheduler.left.spurious) != 0;
  const graph::Access asked{.writes = must_fail ? Writes::never : Writes::if_expected,
                            .expected = expected,
                            .operand = desired};
  comparison.expected = read(cell, asked, success, failure,
                             must_fail ? "spuriously loses a CAS on" : "loses a CAS on");
  note_loaded(comparison.expected, must_fail);
  if (must_fail && comparison.expected != expected) give_up_round();  // it would have failed anyway
  return !must_fail && comparison.expected == expected;
}

Nanoseconds graph_read_clock() {
  note_hidden_counter();
  return channel->plan.rules.timeouts == 0 || is_running_out_loop() ? 0 : use_clock({});
}

void graph_advance_clock(Nanoseconds time) {
  forget_loop();
  const Nanoseconds before =
      use_clock({.writes = Writes::always,
                 .operand = static_cast<Bits>(time),
                 .update = [](Bits old, Bits next) { return std::max(old, next); }});
  self->time = std::max({self->time, before, time});
}

}  // namespace ctlpool::check
