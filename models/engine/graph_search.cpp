// SPDX-License-Identifier: MIT
#include "graph_search.hpp"

#include <utility>

namespace ctlpool::model::detail::graph {
namespace {

using Kind = Event::Kind;

/// Whether it is in the graph once `store` has revisited a load, or has taken its place without.
bool is_kept(const Graph& graph, Stamp stamp, Stamp store, Stamp revisited) {
  return stamp <= revisited || graph[stamp].is_in(graph[store].past);
}

}  // namespace

void Search::begin() {
  alternatives_.clear();
  set_aside_.clear();
  probe_.reset();
  weight_ = 1;
  listed_ = given_ = 0;
  undecided_ = nothing;
  repeat();
}

void Search::begin_probe(std::uint64_t seed) {
  begin();
  probe_.emplace(seed);
}

void Search::repeat() {
  graph_.size = given_;
  if (undecided_ != nothing) graph_[undecided_].kind = Kind::load;
  run_.begin(undecided_);
}

bool Search::advance() {
  if (run_.trouble != Run::Trouble::must_wait) list_alternatives();
  return find_next();
}

std::optional<Search::Work> Search::split() {
  if (set_aside_.empty() && alternatives_.size() < 2) return std::nullopt;
  if (set_aside_.empty()) {
    const Alternative first = alternatives_.front();
    alternatives_.erase(alternatives_.begin());
    return Work{{&graph_[0], &graph_[first.event + 1U]}, {first}};
  }
  Work& oldest = set_aside_.front();
  Work part{oldest.events, {oldest.alternatives.front()}};
  oldest.alternatives.erase(oldest.alternatives.begin());
  if (oldest.alternatives.empty()) set_aside_.erase(set_aside_.begin());
  return part;
}

bool Search::take_over(Work work) {
  probe_.reset();
  alternatives_.clear();
  set_aside_ = {std::move(work)};
  return find_next();
}

void Search::list_alternatives() {
  for (; listed_ < graph_.size; ++listed_) {
    const auto stamp = static_cast<Stamp>(listed_);
    const Event& event = graph_[stamp];
    if (event.reads()) list_sources(stamp);
    if (event.kind == Kind::choice) list_options(stamp);
    if (event.kind != Kind::store) continue;
    if (!event.is_update) list_places(stamp, nothing);
    list_revisits(stamp);
  }
}

// A thread that has waited for one store's hold to end tries again only with a later store.
unsigned Search::least_rank(const Event& event, Stamp end) const {
  unsigned least = 0;
  for (Stamp stamp = event.location; stamp < end; ++stamp) {
    const Event& other = graph_[stamp];
    if (other.location != event.location || !other.is_in(event.before)) continue;
    if (other.kind != Kind::wait) least = std::max(least, graph_.rank_seen_by(other));
    if (other.kind == Kind::wait && other.thread == event.thread)
      least = std::max(least, graph_.rank_seen_by(other) + 1);
  }
  return least;
}

void Search::list_sources(Stamp load) {
  const Event& event = graph_[load];
  if (event.source == nothing) return;
  const unsigned least = least_rank(event, load);
  if (least >= graph_.rank_seen_by(event)) return;
  if (least == 0 && !event.access.may_wait) alternatives_.push_back({load, nothing});
  for (Stamp stamp = event.location; stamp < load; ++stamp) {
    const Event& store = graph_[stamp];
    if (store.location != event.location || store.kind != Kind::store) continue;
    if (!event.access.may_wait) {
      if (store.rank >= least && stamp != event.source) alternatives_.push_back({load, stamp});
    } else if (graph_.rank_of(store.source) >= least &&
               (store.access.ends_holds & event.access.waits_for_holds) == 0) {
      alternatives_.push_back({load, store.source});  // each store there is an update's
    }
  }
}

void Search::list_options(Stamp choice) {
  const Fault fault = graph_[choice].fault;
  const auto taken = std::count_if(&graph_[0], &graph_[choice], [=](const Event& event) {
    return event.fault == fault && event.option != 0;
  });
  // No revisit drops a fault, so one that is over the budget now would stay so.
  if (fault != Fault::none &&
      taken >= (fault == Fault::timeout ? budgets_.timeouts : budgets_.spurious))
    return;
  for (Stamp option = 1; option < graph_[choice].options; ++option)
    alternatives_.push_back({choice, option});
}

void Search::list_places(Stamp store, Stamp revisited) {
  const Event& event = graph_[store];
  unsigned least = least_rank(event, store);
  if (revisited != nothing) least = std::max(least, least_rank(graph_[revisited], store));
  const auto is_there = [&](Stamp stamp, Kind kind) {
    return graph_[stamp].location == event.location && graph_[stamp].kind == kind &&
           is_kept(graph_, stamp, store, revisited);
  };
  const auto offer = [&](Stamp earlier) {
    if (graph_.rank_of(earlier) < least) return;
    bool is_newest = true;
    for (Stamp stamp = event.location; stamp < store; ++stamp) {
      const Event& other = graph_[stamp];
      if (is_there(stamp, Kind::store) && other.rank > graph_.rank_of(earlier)) is_newest = false;
      // Nothing comes between an update and its source, and no two updates have one source.
      const bool is_rival = event.is_update && is_there(stamp, Kind::load) && stamp != revisited &&
                            !other.is_in(event.past);
      if ((is_rival || is_there(stamp, Kind::store)) && other.is_update && other.source == earlier)
        return;
    }
    if (revisited != nothing || !is_newest) alternatives_.push_back({store, earlier, revisited});
  };
  if (event.is_update) return offer(event.source);
  offer(nothing);
  for (Stamp stamp = event.location; stamp < store; ++stamp) {
    if (is_there(stamp, Kind::store)) offer(stamp);
  }
}

void Search::list_revisits(Stamp store) {
  const View& past = graph_[store].past;
  const auto is_candidate = [&](const Event& event) {
    return event.kind == Kind::load && event.location == graph_[store].location &&
           !event.is_in(past);
  };
  const Event* const first =
      std::find_if(&graph_[graph_[store].location], &graph_[store], is_candidate);
  if (first == &graph_[store]) return;

  // An event may be dropped if it sees the newest store of those before it and in `past`. A store
  // that has revisited a load may not.
  scratch_.assign(store, 0);
  std::vector<unsigned>& newest = scratch_;
  for (const Event& event : graph_.all().first(store)) {
    if (event.kind == Kind::store && event.is_in(past))
      newest[event.location] = std::max(newest[event.location], event.rank);
  }
  auto least = static_cast<Stamp>(first - &graph_[0]);
  for (Stamp stamp = 0; stamp < store; ++stamp) {
    const Event& event = graph_[stamp];
    if (event.kind == Kind::store)
      newest[event.location] = std::max(newest[event.location], event.rank);
    if (event.is_in(past)) continue;
    const bool is_accessed = event.kind == Kind::store || event.kind == Kind::load;
    if (event.option != 0 || (is_accessed && graph_.rank_seen_by(event) < newest[event.location]))
      least = std::max<Stamp>(least, stamp + 1);
    if (event.reads() && event.source != nothing && event.source > stamp &&
        !graph_[event.source].is_in(past))
      least = std::max<Stamp>(least, event.source);
  }
  for (Stamp stamp = least; stamp < store; ++stamp) {
    if (is_candidate(graph_[stamp])) list_places(store, stamp);
  }
}

bool Search::find_next() {
  while (true) {
    if (alternatives_.empty()) {
      if (set_aside_.empty()) return false;
      Work& work = set_aside_.back();
      std::copy(work.events.begin(), work.events.end(), graph_.events.begin());
      alternatives_ = std::move(work.alternatives);
      set_aside_.pop_back();
    }
    if (probe_) {
      weight_ *= static_cast<double>(alternatives_.size());
      alternatives_ = {alternatives_[(*probe_)() % alternatives_.size()]};
    }
    const Alternative alternative = alternatives_.back();
    alternatives_.pop_back();
    if (!apply(alternative)) continue;
    given_ = graph_.size;
    run_.begin(undecided_);
    return true;
  }
}

/// False if there is then nothing to execute.
bool Search::apply(const Alternative& alternative) {
  graph_.size = listed_ = alternative.event + 1U;
  undecided_ = nothing;
  Event& event = graph_[alternative.event];
  if (event.reads()) return read_from(alternative.event, alternative.choice);
  if (alternative.revisited != nothing) return revisit(alternative);
  if (event.kind == Kind::choice) {
    event.option = alternative.choice;
    return true;
  }
  graph_.place(event, alternative.choice);
  return graph_.has_total_order({&alternative.event, 1}, budgets_.is_sequential);
}

void Search::let_read(Stamp load, Stamp source) {
  Event& event = graph_[load];
  const Stamp previous = graph_.previous(load);
  event.kind = Kind::load;
  event.past = previous != nothing ? graph_[previous].past : View{};
  event.past[event.thread] = static_cast<std::uint16_t>(event.index + 1);
  graph_.let_read(event, source);
}

bool Search::read_from(Stamp load, Stamp source) {
  let_read(load, source);
  Event& event = graph_[load];
  event.is_pinned = true;
  event.is_untried = event.access.may_wait;
  if (!graph_.has_total_order({&load, 1}, budgets_.is_sequential)) return false;
  if (!event.is_update) return true;
  const bool has_rival = std::any_of(&graph_[0], &event, [&](const Event& other) {
    return other.location == event.location && other.kind == Kind::store && other.is_update &&
           other.source == source;
  });
  Event& store = graph_.add_store_of(load);
  if (has_rival) {  // it can only go on by a revisit that drops the rival
    list_revisits(static_cast<Stamp>(load + 1));
    return false;
  }
  graph_.place(store, source);
  return true;
}

bool Search::revisit(const Alternative& alternative) {
  if (!alternatives_.empty()) {
    const Stamp last = alternatives_.back().event;
    set_aside_.push_back({{&graph_[0], &graph_[last + 1U]}, std::exchange(alternatives_, {})});
  }
  const Stamp load = alternative.revisited;
  Alternative moved = alternative;
  drop_after(load, moved);
  run_.index_locations();
  listed_ = graph_.size;
  graph_[moved.event].is_pinned = true;
  graph_.place(graph_[moved.event], moved.choice);
  let_read(load, moved.event);
  if (!graph_.has_total_order(std::array{moved.event, load}, budgets_.is_sequential)) return false;
  if (graph_[load].access.may_wait) undecided_ = load;
  complete_updates(load);
  return true;
}

/// Renumbers what is kept, and the stamps in `alternative`.
void Search::drop_after(Stamp load, Alternative& alternative) {
  const View past = graph_[alternative.event].past;
  std::vector<unsigned>& stamps = scratch_;
  stamps.assign(graph_.size, nothing);
  unsigned size = 0;
  for (unsigned stamp = 0; stamp < graph_.size; ++stamp) {
    if (stamp > load && !graph_[stamp].is_in(past)) continue;
    if (size != stamp) graph_[size] = graph_[stamp];
    stamps[stamp] = size++;
  }
  graph_.size = size;
  const auto renumber = [&](Stamp& stamp) {
    if (stamp != nothing) stamp = static_cast<Stamp>(stamps[stamp]);
  };
  for (Event& event : graph_.all()) renumber(event.source);
  renumber(alternative.event);
  renumber(alternative.choice);
}

/// An update whose load was revisited has its store later, which may have been dropped.
void Search::complete_updates(Stamp last) {
  View counts;
  for (const Event& event : graph_.all()) ++counts[event.thread];
  for (Stamp stamp = 0; stamp <= last; ++stamp) {
    const Event& event = graph_[stamp];
    if (event.kind == Kind::load && event.is_update && stamp != undecided_ &&
        event.index + 1 == counts[event.thread])
      graph_.place(graph_.add_store_of(stamp), event.source);
  }
}

}  // namespace ctlpool::model::detail::graph
