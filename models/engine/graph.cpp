// SPDX-License-Identifier: MIT
#include "graph.hpp"

namespace ctlpool::model::detail::graph {

Stamp Graph::previous(Stamp stamp) const {
  for (Stamp earlier = stamp; earlier-- != 0;) {
    if (events[earlier].thread == events[stamp].thread) return earlier;
  }
  return nothing;
}

void Graph::let_read(Event& load, Stamp source) const {
  const Access& access = load.access;
  load.source = source;
  load.value = source == nothing ? access.initial : events[source].value;
  load.is_update = access.writes == Access::Writes::always ||
                   (access.writes == Access::Writes::if_expected && load.value == access.expected);
  load.mode = load.is_update ? access.mode : access.reading_mode;
  load.after = load.before;
  if (source == nothing) return;
  load.past.join(events[source].past);
  if (load.mode.acquires) load.after.join(events[source].released);
}

void Graph::place(Event& store, Stamp earlier) {
  const unsigned rank = rank_of(earlier) + 1;
  for (Event& other : all()) {
    if (other.location == store.location && other.rank >= rank) ++other.rank;
  }
  store.rank = rank;
}

Event& Graph::add_store_of(Stamp load) {
  Event& store = events[size++] = events[load];
  const Access& access = store.access;
  store.kind = Event::Kind::store;
  store.is_untried = false;
  store.value =
      access.update != nullptr ? access.update(store.value, access.operand) : access.operand;
  const auto count = static_cast<std::uint16_t>(++store.index + 1);
  store.after[store.thread] = store.index;
  store.before = store.after;
  store.past[store.thread] = count;
  if (store.mode.releases) {
    store.released = store.after;
    store.released[store.thread] = count;
  }
  if (store.source != nothing) store.released.join(events[store.source].released);
  return store;
}

}  // namespace ctlpool::model::detail::graph
