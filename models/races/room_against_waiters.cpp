// SPDX-License-Identifier: MIT
// The waiting room alone. Each free slot wakes one waiter, and none is left asleep beside a slot,
// whoever else takes one, times out or leaves.
#include <ctlpool/model/model.hpp>
#include <ctlpool/pool/room.hpp>

namespace ctlpool::model::room_against_waiters {

struct Slots {
  void add() {
    free.fetch_add(1);
    room.offer_one();
  }

  bool take(TimePoint deadline = never) {
    const auto try_take = [&] {
      unsigned seen = free.load();
      while (seen != 0 && !free.compare_exchange_strong(seen, seen - 1)) continue;
      return seen != 0;
    };
    return room.await(try_take, deadline);
  }

  Atomic<unsigned> free{0};
  ctlpool::detail::Room<ModelSync> room;
};

void two_slots() {
  Slots slots;
  race(Actor("waiter a", [&] { slots.take(); }), Actor("waiter b", [&] { slots.take(); }),
       Actor("worker", [&] {
         slots.add();
         slots.add();
       }));
}

/// There is one slot, which the impatient waiter gives back if it gets it.
void one_times_out() {
  Slots slots;
  const TimePoint deadline = ModelSync::now() + std::chrono::seconds(1);
  race(Actor("patient waiter", [&] { slots.take(); }),
       Actor("impatient waiter",
             [&] {
               if (slots.take(deadline)) slots.add();
             }),
       Actor("worker", [&] { slots.add(); }));
}

void one_then_all() {
  Slots slots;
  race(Actor("waiter a", [&] { slots.take(); }), Actor("waiter b", [&] { slots.take(); }),
       Actor("worker", [&] {
         slots.free.fetch_add(1);
         slots.room.wake_all();
         slots.add();
       }));
}

constexpr const char* promises = "NoStranding";

const Model plain_model({"room_against_waiters", promises, {.preemptions = 3, .spurious = 1}},
                        two_slots);
const Model timeout_model({"room_against_waiters.timeout",
                           promises,
                           {.preemptions = 3, .timeouts = 1, .time_passes = true}},
                          one_times_out);
const Model all_model({"room_against_waiters.wake_all", promises, {.preemptions = 3}},
                      one_then_all);

}  // namespace ctlpool::model::room_against_waiters
