// SPDX-License-Identifier: MIT
// An execution graph: each thread's events in program order, which store each load reads, and the
// order of each location's stores. Schedules that differ in none of these are one behaviour.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace ctlpool::model::detail::graph {

inline constexpr unsigned max_threads = 32;
inline constexpr unsigned max_events = 4096;

__extension__ using Bits = unsigned __int128;
/// The new value, from the old one and the operand.
using Update = Bits (*)(Bits, Bits);

/// An event's place in its graph, whose events are in the order in which they were added.
using Stamp = std::uint16_t;
/// As a load's source, the location's first value.
inline constexpr Stamp nothing = 0xFFFF;

/// For each thread, how many of its events.
struct View {
  std::array<std::uint16_t, max_threads> counts{};

  std::uint16_t& operator[](unsigned thread) { return counts[thread]; }
  std::uint16_t operator[](unsigned thread) const { return counts[thread]; }
  void join(const View& other) {
    for (unsigned thread = 0; thread < max_threads; ++thread)
      counts[thread] = std::max(counts[thread], other.counts[thread]);
  }
  [[nodiscard]] bool exceeds_somewhere(const View& other) const {
    unsigned found = 0;
    for (unsigned thread = 0; thread < max_threads; ++thread)
      found |= static_cast<unsigned>(counts[thread] > other.counts[thread]);
    return found != 0;
  }
};

struct Mode {
  bool acquires = false;
  bool releases = false;
  bool is_seq_cst = false;
  /// The kernel's load of a futex word. Each store that it misses comes after it in the seq_cst
  /// order.
  bool is_never_stale = false;
};

/// What a load or a store asks for. An operation on a lock, a condition or their like is a relaxed
/// update that may have to wait; the order that it gives shows in its thread's clock.
struct Access {
  enum class Writes : std::uint8_t { never, always, if_expected };

  std::uint64_t location = 0;
  Mode mode{};  ///< If it writes.
  Mode reading_mode{};
  Writes writes = Writes::never;
  bool may_wait = false;
  std::uint8_t waits_for_holds = 0;  ///< One bit for each kind of hold on the location.
  std::uint8_t ends_holds = 0;
  Bits initial = 0;
  Bits expected = 0;
  Bits operand = 0;
  Update update = nullptr;  ///< Null if it writes the operand.
};

/// Each kind has a budget for the whole execution.
enum class Fault : std::uint8_t { none, timeout, spurious };

struct Event {
  enum class Kind : std::uint8_t {
    load,
    store,
    wait,  ///< A load that found its lock held. It orders nothing, and its thread tries again.
    fence,
    choice,
    mark,  ///< It follows events of other threads, as a join does.
  };

  Kind kind = Kind::mark;
  std::uint8_t thread = 0;
  std::uint16_t index = 0;  ///< In its thread.
  Mode mode{};
  Stamp location = nothing;  ///< The first event there.
  Stamp source = nothing;    ///< Of a load, a wait, or an update's store.
  unsigned rank = 0;         ///< Of a store, in its location's order. The first value has 0.
  bool is_update = false;    ///< Either half of one.
  bool is_untried = false;   ///< No execution has shown yet that it need not wait.
  bool is_pinned = false;    ///< It stays as it is in every graph that comes of this one.
  Fault fault = Fault::none;
  std::uint16_t option = 0;
  std::uint16_t options = 0;
  Bits value = 0;
  Access access{};
  View before{};    ///< What happens before it, but for what it acquires itself.
  View after{};     ///< And with that.
  View released{};  ///< By a store. A load has here what its thread's last fence released.
  View past{};      ///< What it depends on by program order and by reading, itself included.

  [[nodiscard]] bool reads() const { return kind == Kind::load || kind == Kind::wait; }
  [[nodiscard]] bool is_in(const View& view) const { return index < view[thread]; }
};

struct Graph {
  unsigned size;
  std::array<Event, max_events + max_threads> events;

  Event& operator[](unsigned stamp) { return events[stamp]; }
  const Event& operator[](unsigned stamp) const { return events[stamp]; }
  [[nodiscard]] std::span<Event> all() { return {events.data(), size}; }
  [[nodiscard]] std::span<const Event> all() const { return {events.data(), size}; }

  [[nodiscard]] unsigned rank_of(Stamp store) const {
    return store == nothing ? 0 : events[store].rank;
  }
  /// A store's own rank, or that of a load's source.
  [[nodiscard]] unsigned rank_seen_by(const Event& event) const {
    return event.reads() ? rank_of(event.source) : event.rank;
  }
  /// The event before it in its thread, or none.
  [[nodiscard]] Stamp previous(Stamp stamp) const;

  /// With all that follows from that. `past` must be its thread's, up to and including itself.
  void let_read(Event& load, Stamp source) const;
  /// Directly after `earlier` in its location's order.
  void place(Event& store, Stamp earlier);
  /// The second half of the update that `load` begins. It is not placed.
  Event& add_store_of(Stamp load);
  /// Whether seq_cst events still have a total order as RC11 requires, if they had one without the
  /// `changed` ones. With `is_sequential` every event counts as seq_cst.
  [[nodiscard]] bool has_total_order(std::span<const Stamp> changed, bool is_sequential) const;
};

}  // namespace ctlpool::model::detail::graph
