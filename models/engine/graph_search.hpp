// SPDX-License-Identifier: MIT
// Visits each of a program's execution graphs under RC11 once, and remembers only the way to the
// present one. It is the algorithm TruSt (Kokologiannakis et al., POPL 2022), with waits.
//
// Each new event has alternatives: an older source for a load, an earlier place for a store,
// another option for a choice. A store may also *revisit* an earlier load that it does not depend
// on. That load then reads it, and what was added between them is dropped, unless the store depends
// on it. Many graphs would give the same result; only the one in which all that is dropped was as
// new as it could be does so.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "graph_run.hpp"

namespace ctlpool::model::detail::graph {

struct Budgets {
  unsigned timeouts = 0;
  unsigned spurious = 0;
  bool is_sequential = false;  ///< Only sequentially consistent graphs.
};

class Search {
  struct Alternative {
    Stamp event;
    Stamp choice;  ///< A load's source, the store before a store, or an option.
    Stamp revisited = nothing;
  };

 public:
  /// A graph, and the alternatives that its events still have.
  struct Work {
    std::vector<Event> events;
    std::vector<Alternative> alternatives;
  };

  /// It has no work at first.
  Search(Run& run, Budgets budgets) : run_(run), graph_(run.graph), budgets_(budgets) {}

  /// From the empty graph.
  void begin();
  /// Goes down one random path only. The sum of weight() over its executions is then an estimate of
  /// how many the whole search has, as Knuth showed.
  void begin_probe(std::uint64_t seed);
  [[nodiscard]] double weight() const { return weight_; }

  /// After an execution, prepares the next if there is one.
  [[nodiscard]] bool advance();
  /// Prepares the same execution again, after one that was cut off.
  void repeat();

  /// Gives away the largest part of its work, if it has any to spare.
  [[nodiscard]] std::optional<Work> split();
  /// For a search that has none. Returns as advance() does.
  [[nodiscard]] bool take_over(Work work);

 private:
  void list_alternatives();
  void list_sources(Stamp load);
  void list_places(Stamp store, Stamp revisited);
  void list_revisits(Stamp store);
  void list_options(Stamp choice);
  /// The least rank that coherence lets it see, among the events before `end`.
  [[nodiscard]] unsigned least_rank(const Event& event, Stamp end) const;

  [[nodiscard]] bool find_next();
  [[nodiscard]] bool apply(const Alternative& alternative);
  [[nodiscard]] bool read_from(Stamp load, Stamp source);
  [[nodiscard]] bool revisit(const Alternative& alternative);
  void drop_after(Stamp load, Alternative& alternative);
  void complete_updates(Stamp last);
  void let_read(Stamp load, Stamp source);

  Run& run_;
  Graph& graph_;
  Budgets budgets_;
  std::vector<Alternative> alternatives_;
  std::vector<Work> set_aside_;  ///< At each revisit on the way to the present graph.
  unsigned listed_ = 0;          ///< Events whose alternatives have been listed, or have none.
  unsigned given_ = 0;
  Stamp undecided_ = nothing;
  std::optional<std::mt19937_64> probe_;
  double weight_ = 1;
  std::vector<unsigned> scratch_;
};

}  // namespace ctlpool::model::detail::graph
