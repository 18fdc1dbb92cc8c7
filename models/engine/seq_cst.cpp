// SPDX-License-Identifier: MIT
// RC11's rule for seq_cst: its relation psc has no cycle (Lahav et al., PLDI 2017).
//
//   scb  = po | po≠;hb;po≠ | hb on one location | mo | fr      (po≠: to another location)
//   psc  = (SC | Fsc;hb?) ; scb ; (SC | hb?;Fsc)  |  Fsc ; (hb | hb;eco;hb) ; Fsc
#include <utility>
#include <vector>

#include "graph.hpp"

namespace ctlpool::model::detail::graph {
namespace {

/// For each thread the index of its first event in a set. What happens after one of those has a
/// view that exceeds this somewhere.
View no_firsts() {
  View firsts;
  firsts.counts.fill(nothing);
  return firsts;
}

void include(View& firsts, const Event& event) {
  firsts[event.thread] = std::min(firsts[event.thread], event.index);
}

bool is_elsewhere(const Event& one, const Event& other) {
  return one.location == nothing || one.location != other.location;
}

/// Follows psc from one event, an edge at a time.
class Reach {
 public:
  Reach(const Graph& graph, bool is_sequential) : graph_(graph), is_sequential_(is_sequential) {}

  bool comes_back_to(Stamp start) {
    notes_.assign(graph_.size, {});
    notes_[start].is_reached = true;
    do {
      find_sources();
    } while (add_targets(start) && !has_come_back_);
    return has_come_back_;
  }

 private:
  struct Note {
    bool is_reached = false;
    bool is_source = false;       ///< Of an scb edge that counts.
    Stamp next_source = nothing;  ///< At its location.
    // These four are of the location that it stands for.
    Stamp first_source = nothing;
    unsigned lowest_rank = ~0U;          ///< That a source has seen.
    unsigned lowest_current_rank = ~0U;  ///< That a reached load which is never stale has seen.
    unsigned lowest_position = ~0U;      ///< Of what follows a reached fence.
  };

  /// eco is the order of these.
  [[nodiscard]] unsigned position_of(const Event& event) const {
    return 2 * graph_.rank_seen_by(event) + (event.reads() ? 1 : 0);
  }

  void find_sources() {
    fences_ = sources_ = exits_ = no_firsts();
    for (Stamp stamp = 0; stamp < graph_.size; ++stamp) {
      notes_[stamp].first_source = nothing;
      if (notes_[stamp].is_reached && graph_[stamp].kind == Event::Kind::fence)
        include(fences_, graph_[stamp]);
    }
    std::array<const Event*, max_threads> first_sources{};
    for (Stamp stamp = 0; stamp < graph_.size; ++stamp) {
      const Event& event = graph_[stamp];
      if (event.kind == Event::Kind::wait) continue;
      const Event*& first = first_sources[event.thread];
      if (first != nullptr && is_elsewhere(*first, event)) include(exits_, event);
      const bool follows_fence = event.after.exceeds_somewhere(fences_);
      notes_[stamp].is_source = notes_[stamp].is_reached || follows_fence;
      if (!notes_[stamp].is_source) continue;
      if (first == nullptr) first = &event;
      include(sources_, event);
      if (event.location == nothing) continue;
      Note& place = notes_[event.location];
      notes_[stamp].next_source = std::exchange(place.first_source, stamp);
      place.lowest_rank = std::min(place.lowest_rank, graph_.rank_seen_by(event));
      if (event.mode.is_never_stale && notes_[stamp].is_reached)
        place.lowest_current_rank = std::min(place.lowest_current_rank, graph_.rank_seen_by(event));
      if (follows_fence)
        place.lowest_position = std::min(place.lowest_position, position_of(event));
    }
  }

  /// `entry` is what happens before its thread's last event at another location.
  [[nodiscard]] bool ends_scb(const Event& event, const View& entry) const {
    if (event.index > sources_[event.thread] || entry.exceeds_somewhere(exits_)) return true;
    if (event.location == nothing) return false;
    const Note& place = notes_[event.location];
    if (event.kind == Event::Kind::store) return event.rank > place.lowest_rank;
    if (is_sequential_ && event.source != nothing && notes_[event.source].is_source) return true;
    for (Stamp source = place.first_source; source != nothing;
         source = notes_[source].next_source) {
      if (graph_[source].is_in(event.after)) return true;
    }
    return false;
  }

  /// Whether any is new.
  bool add_targets(Stamp start) {
    bool has_grown = false;
    const auto reach = [&](Stamp stamp) {
      has_come_back_ = has_come_back_ || stamp == start;
      has_grown = !std::exchange(notes_[stamp].is_reached, true) || has_grown;
    };
    View before_fences = fences_;
    std::array<const Event*, max_threads> entries{};
    for (Stamp stamp = 0; stamp < graph_.size; ++stamp) {
      const Event& event = graph_[stamp];
      if (event.kind == Event::Kind::wait) continue;
      const Event*& entry = entries[event.thread];
      if (entry == nullptr || is_elsewhere(*entry, event)) entry = &event;
      const bool is_target = ends_scb(event, entry->before);
      const bool was_missed =
          event.location != nothing && event.rank > notes_[event.location].lowest_current_rank;
      if (was_missed || (is_target && (event.mode.is_seq_cst || is_sequential_))) reach(stamp);
      if (is_target || (event.location != nothing &&
                        position_of(event) > notes_[event.location].lowest_position))
        include(before_fences, event);
    }
    for (Stamp stamp = 0; stamp < graph_.size; ++stamp) {
      const Event& event = graph_[stamp];
      if (event.kind == Event::Kind::fence && event.mode.is_seq_cst &&
          event.after.exceeds_somewhere(before_fences))
        reach(stamp);
    }
    return has_grown;
  }

  const Graph& graph_;
  bool is_sequential_;
  bool has_come_back_ = false;
  std::vector<Note> notes_;
  View fences_;
  View sources_;
  View exits_;  ///< Events that follow a source by po≠.
};

}  // namespace

// Nothing follows the changed events but by mo and fr. So a new cycle leaves by one of those edges,
// from a changed event or from the last fence of some thread that happens before one.
bool Graph::has_total_order(std::span<const Stamp> changed, bool is_sequential) const {
  Reach reach(*this, is_sequential);
  View before;
  for (const Stamp stamp : changed) {
    const Event& event = events[stamp];
    const bool is_newest = std::none_of(all().begin(), all().end(), [&](const Event& other) {
      return other.location == event.location && other.rank > rank_seen_by(event);
    });
    if (is_newest) continue;
    if ((event.mode.is_seq_cst || is_sequential) && reach.comes_back_to(stamp)) return false;
    before.join(event.after);
  }
  for (auto stamp = static_cast<Stamp>(size); stamp-- != 0;) {
    const Event& event = events[stamp];
    if (event.kind != Event::Kind::fence || !event.mode.is_seq_cst || !event.is_in(before))
      continue;
    if (reach.comes_back_to(stamp)) return false;
    before[event.thread] = 0;
  }
  return true;
}

}  // namespace ctlpool::model::detail::graph
