// SPDX-License-Identifier: MIT
// The wrong actions of future_faults.py, in the twin.
#pragma once

#include <array>

#include "../explorer/rule_scenario.hpp"
#include "twin.hpp"

namespace ctlpool::spec::futures {

inline constexpr auto wrong_actions = std::to_array<WrongAction<Twin>>({
    {"drop_spares_disowned", "DropRead",
     [](const Move& m, const Twin::Rule& right) {
       const Outcome outcome = right.perform(m);
       if (m.future.phase == Phase::disowned) m.me = {};
       return outcome;
     }},
    {"early_run_stays_queued", "BeginEarlyCas",
     [](const Move& m, const Twin::Rule& right) {
       const Phase before = m.future.phase;
       const Outcome outcome = right.perform(m);
       m.future.phase = before;
       return outcome;
     }},
    {"cancel_always_says_true", "CancelReturns",
     [](const Move& m, const Twin::Rule& right) {
       m.future.cancelled = true;
       return right.perform(m);
     }},
    {"rearm_overwrites", "RearmCas",
     [](const Move& m, const Twin::Rule& right) {
       m.future.phase = Phase::running;
       return right.perform(m);
     }},
    {"result_is_not_written", "WriteEnding",
     [](const Move& m, const Twin::Rule& right) {
       const Phase before = m.future.result;
       const Outcome outcome = right.perform(m);
       m.future.result = before;
       return outcome;
     }},
    {"disown_revives", "DisownCas",
     [](const Move& m, const Twin::Rule& right) {
       if (m.future.phase == Phase::cancelled) m.future.phase = Phase::queued;
       return right.perform(m);
     }},
});

}  // namespace ctlpool::spec::futures
