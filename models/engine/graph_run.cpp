// SPDX-License-Identifier: MIT
#include "graph_run.hpp"

#include "footprint.hpp"

namespace ctlpool::model::detail::graph {

Stamp Run::location_for(std::uint64_t key, Stamp stamp) {
  for (std::size_t probe = mix(key, 0) >> 32;; ++probe) {
    Slot& slot = slots_[probe % slots_.size()];
    if (slot.generation != generation_) {
      slot = {key, generation_, stamp};
      newest_[stamp] = nothing;
    }
    if (slot.key == key) return slot.location;
  }
}

void Run::index_locations() {
  ++generation_;
  for (Event& event : graph.all()) {
    if (event.location != nothing)
      event.location = location_for(event.access.location, stamp_of(event));
  }
}

void Run::begin(Stamp undecided) {
  index_locations();
  trouble = Trouble::none;
  given_ = graph.size;
  undecided_ = undecided;
  order_size_ = retraced_ = 0;
  counts_ = done_ = {};
  for (const Event& event : graph.all())
    stamps_[event.thread][counts_[event.thread]++] = stamp_of(event);
  View done;
  for (const Event& event : graph.all()) {
    if (stamp_of(event) == undecided || event.is_in(done)) continue;
    put_in_order(event.past, done);
    // The thread goes on while it can, which makes a schedule easier to read.
    for (const unsigned thread = event.thread; done[thread] != counts_[thread];) {
      const Stamp next = stamps_[thread][done[thread]];
      View with_it = done;
      ++with_it[thread];
      if (next == undecided || graph[next].past.exceeds_somewhere(with_it)) break;
      put_in_order(with_it, done);
    }
  }
  if (undecided != nothing) order_[order_size_++] = undecided;
}

// A wait is not made again, and an update's store is made with its load.
void Run::put_in_order(const View& past, View& done) {
  for (unsigned thread = 0; thread < max_threads; ++thread) {
    while (done[thread] < past[thread]) {
      const Event& event = graph[stamps_[thread][done[thread]++]];
      if (event.past.exceeds_somewhere(done)) put_in_order(event.past, done);
      const bool is_second_half = event.kind == Event::Kind::store && event.is_update;
      if (event.kind != Event::Kind::wait && !is_second_half)
        order_[order_size_++] = stamp_of(event);
    }
  }
}

std::optional<unsigned> Run::next_thread() const {
  if (retraced_ == order_size_) return std::nullopt;
  return graph[order_[retraced_]].thread;
}

Stamp Run::stamp_of(const Event& event) const {
  return static_cast<Stamp>(&event - graph.events.data());
}

View Run::past_of(unsigned thread) const {
  return done_[thread] == 0 ? View{} : graph[stamps_[thread][done_[thread] - 1U]].past;
}

bool Run::is_pinned(unsigned thread) const {
  return done_[thread] != 0 && graph[stamps_[thread][done_[thread] - 1U]].is_pinned;
}

View Run::view_of(std::span<const unsigned> clock) const {
  View view;
  for (unsigned thread = 0; thread < std::min<std::size_t>(clock.size(), max_threads); ++thread) {
    const unsigned* const first = epochs_[thread].data();
    const auto count = std::upper_bound(first, first + done_[thread], clock[thread]) - first;
    view[thread] = static_cast<std::uint16_t>(count);
  }
  return view;
}

void Run::note_done(const Event& event, unsigned epoch) {
  const unsigned thread = event.thread;
  while (done_[thread] <= event.index) epochs_[thread][done_[thread]++] = epoch;
  if (!is_given(event)) stamps_[thread][counts_[thread]++] = stamp_of(event);
  if (event.kind == Event::Kind::store && event.rank > graph.rank_of(newest_[event.location]))
    newest_[event.location] = stamp_of(event);
}

Event& Run::take(const Actor& actor, Event::Kind kind, const Access& access) {
  if (retraced_ != order_size_) {
    Event& event = graph[order_[retraced_++]];
    const Access& known = event.access;
    if (event.thread != actor.thread || event.kind != kind || known.location != access.location ||
        known.operand != access.operand || known.expected != access.expected ||
        (event.reads() && event.source == nothing && known.initial != access.initial))
      trouble = Trouble::diverged;
    return event;
  }
  if (graph.size + 2 >= max_events) trouble = Trouble::too_large;
  const unsigned thread = actor.thread;
  const auto stamp = static_cast<Stamp>(graph.size++);
  Event& event = graph[stamp];
  event = {.kind = kind,
           .thread = static_cast<std::uint8_t>(thread),
           .index = counts_[thread],
           .access = access,
           .before = view_of(actor.clock)};
  if (access.location != 0) event.location = location_for(access.location, stamp);
  event.before[thread] = event.index;
  event.after = event.before;
  if (access.writes != Access::Writes::never) event.released = view_of(actor.fence_released);
  if (event.index != 0) event.past = graph[stamps_[thread][event.index - 1U]].past;
  event.past[thread] = static_cast<std::uint16_t>(event.index + 1);
  return event;
}

unsigned Run::stores_after(Stamp location, unsigned rank) const {
  if (rank >= graph.rank_of(newest_[location])) return 0;
  return static_cast<unsigned>(
      std::count_if(graph.all().begin(), graph.all().end(), [&](const Event& other) {
        return other.location == location && other.rank > rank && other.is_in(done_);
      }));
}

unsigned Run::load(const Actor& actor, const Access& access) {
  Event& event = take(actor, Event::Kind::load, access);
  if (trouble != Trouble::none) return 0;
  if (!is_given(event)) graph.let_read(event, newest_[event.location]);
  event.is_untried = false;
  const unsigned age = stores_after(event.location, graph.rank_of(event.source));
  const unsigned epoch = actor.clock[actor.thread];
  note_done(event, epoch);
  if (!event.is_update) return age;
  if (counts_[event.thread] > done_[event.thread]) {
    note_done(graph[stamps_[event.thread][done_[event.thread]]], epoch);
    return age;
  }
  Event& store = graph.add_store_of(stamp_of(event));
  store.rank = graph.rank_of(event.source) + 1;
  note_done(store, epoch);
  return age;
}

unsigned Run::store(const Actor& actor, const Access& access) {
  Event& event = take(actor, Event::Kind::store, access);
  if (trouble != Trouble::none) return 0;
  if (!is_given(event)) {
    event.mode = access.mode;
    event.value = access.operand;
    event.rank = graph.rank_of(newest_[event.location]) + 1;
    if (access.mode.releases) {
      event.released = event.before;
      ++event.released[event.thread];
    }
  }
  const unsigned age = stores_after(event.location, event.rank);
  note_done(event, actor.clock[actor.thread]);
  return age;
}

void Run::note_wait(const Actor& actor, const Access& access) {
  if (retraced_ != order_size_) {
    Event& event = take(actor, Event::Kind::load, access);
    if (stamp_of(event) == undecided_) {
      event.kind = Event::Kind::wait;
    } else if (trouble == Trouble::none) {
      trouble = event.is_untried ? Trouble::must_wait : Trouble::diverged;
    }
    return;
  }
  if (const unsigned count = counts_[actor.thread]; count != 0) {
    const Event& last = graph[stamps_[actor.thread][count - 1]];
    if (last.kind == Event::Kind::wait && last.source == newest_[last.location]) return;
  }
  Event& event = take(actor, Event::Kind::wait, access);
  graph.let_read(event, newest_[event.location]);
  note_done(event, actor.clock[actor.thread]);
}

void Run::fence(const Actor& actor, bool is_seq_cst) {
  Event& event = take(actor, Event::Kind::fence);
  event.mode.is_seq_cst = is_seq_cst;
  if (trouble == Trouble::none) note_done(event, actor.clock[actor.thread]);
}

unsigned Run::choose(const Actor& actor, unsigned options, Fault fault) {
  Event& event = take(actor, Event::Kind::choice, {.operand = options});
  if (trouble != Trouble::none) return 0;
  event.options = static_cast<std::uint16_t>(options);
  event.fault = fault;
  note_done(event, actor.clock[actor.thread]);
  return event.option;
}

void Run::mark(const Actor& actor, const View& past) {
  Event& event = take(actor, Event::Kind::mark);
  if (trouble != Trouble::none) return;
  event.past.join(past);
  note_done(event, actor.clock[actor.thread]);
}

}  // namespace ctlpool::model::detail::graph
