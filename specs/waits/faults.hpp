// SPDX-License-Identifier: MIT
// The wrong actions of wait_faults.py, in the twin.
#pragma once

#include <array>

#include "../explorer/rule_scenario.hpp"
#include "actions.hpp"

namespace ctlpool::spec::waits {

inline Outcome blind_look(const Move& m, const Twin::Rule& right) {
  Follower& own = m.state.followers[m.me.follower - 1U];
  const Outcome outcome = right.perform(m);
  own.saw = Saw::open;
  return outcome;
}

inline constexpr auto wrong_actions = std::to_array<WrongAction<Twin>>({
    {"call_keeps_it", "Call",
     [](const Move& m, const Twin::Rule& right) {
       const Outcome outcome = right.perform(m);
       chosen(m).place = Place::taken;
       return outcome;
     }},
    {"unlink_keeps_it", "Unlink",
     [](const Move& m, const Twin::Rule& right) {
       Follower kept = chosen(m);
       const Outcome outcome = right.perform(m);
       kept.left = true;
       chosen(m) = kept;
       return outcome;
     }},
    {"change_tells_all", "TakeObservers",
     [](const Move& m, const Twin::Rule& right) {
       for (Follower& one : m.state.followers) {
         if (is_linked(one)) move_to(one, Place::taken);
       }
       return right.perform(m);
     }},
    {"dependent_does_not_look", "Look", blind_look},
    {"sleeper_does_not_look", "Look", blind_look},
    {"change_tells_nobody", "ReadObservers",
     [](const Move& m, const Twin::Rule& /*right*/) { return read(m, observes, At::idle); }},
});

}  // namespace ctlpool::spec::waits
