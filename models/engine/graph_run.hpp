// SPDX-License-Identifier: MIT
// One execution of the graph search, as a front end sees it. The execution first retraces the graph
// that it is given, and then extends it: each new load reads the newest store, each new store is
// the newest, and each new choice takes option 0.
//
// Once next_thread() names none, the front end runs the lowest thread that can take a step, after
// note_wait() for each lower one whose lock is held. Nothing here allocates.
#pragma once

#include <optional>

#include "graph.hpp"

namespace ctlpool::model::detail::graph {

/// A thread, as it is just before an operation. A clock has, for each thread, the last of its
/// epochs that happens before; and a thread enters a new epoch after each release.
struct Actor {
  unsigned thread;
  std::span<const unsigned> clock;
  std::span<const unsigned> fence_released{};
};

class Run {
 public:
  enum class Trouble : std::uint8_t {
    none,
    must_wait,  ///< The graph was drawn up on a guess that a load need not wait. It is no
                ///< behaviour.
    diverged,
    too_large,
  };

  /// Sets each event's `location`.
  void index_locations();
  /// `undecided` is a load that may turn out to be a wait, or none.
  void begin(Stamp undecided);

  [[nodiscard]] std::optional<unsigned> next_thread() const;
  [[nodiscard]] bool is_next_a_mark() const {
    return graph[order_[retraced_]].kind == Event::Kind::mark;
  }

  /// These two return how many of the location's stores so far come after the one read or made.
  /// An update's store goes directly after its source.
  unsigned load(const Actor& actor, const Access& access);
  unsigned store(const Actor& actor, const Access& access);
  void note_wait(const Actor& actor, const Access& access);
  void fence(const Actor& actor, bool is_seq_cst);
  /// Every option but 0 is a `fault`.
  unsigned choose(const Actor& actor, unsigned options, Fault fault);
  void mark(const Actor& actor, const View& past);

  /// For a mark that is to follow what the thread has done so far.
  [[nodiscard]] View past_of(unsigned thread) const;
  /// Whether no graph that comes of this one lets the thread's last event go otherwise.
  [[nodiscard]] bool is_pinned(unsigned thread) const;

  Graph graph;
  Trouble trouble;

 private:
  struct Slot {
    std::uint64_t key;
    unsigned generation;
    Stamp location;
  };

  Stamp location_for(std::uint64_t key, Stamp stamp);
  void put_in_order(const View& past, View& done);
  /// The next given event if there is one, or else a new one.
  Event& take(const Actor& actor, Event::Kind kind, const Access& access = {});
  void note_done(const Event& event, unsigned epoch);
  [[nodiscard]] View view_of(std::span<const unsigned> clock) const;
  [[nodiscard]] unsigned stores_after(Stamp location, unsigned rank) const;
  [[nodiscard]] Stamp stamp_of(const Event& event) const;
  [[nodiscard]] bool is_given(const Event& event) const { return stamp_of(event) < given_; }

  unsigned given_;
  Stamp undecided_;
  unsigned order_size_;
  unsigned retraced_;
  unsigned generation_;
  View counts_;  ///< Of the graph's events.
  View done_;
  std::array<Stamp, max_events> order_;
  std::array<Stamp, max_events> newest_;  ///< By location, of the stores that are done.
  std::array<Slot, std::size_t{2} * max_events> slots_;
  std::array<std::array<Stamp, max_events>, max_threads> stamps_;
  std::array<std::array<unsigned, max_events>, max_threads> epochs_;
};

}  // namespace ctlpool::model::detail::graph
