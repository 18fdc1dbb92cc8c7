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
    {"body_runs_again", "RunBody",
     [](const Move& m, const Twin::Rule& right) {
       const Outcome outcome = right.perform(m);
       m.me = m.was;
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
    {"run_counts_as_cancelled", "RunBody",
     [](const Move& m, const Twin::Rule& right) {
       const Outcome outcome = right.perform(m);
       m.me.seen = Phase::cancelled;
       return outcome;
     }},
    {"worker_cancels", "BeginCas",
     [](const Move& m, const Twin::Rule& right) {
       const Outcome outcome = right.perform(m);
       if (m.me.at == At::run_body) m.me.seen = m.future.phase = Phase::settling;
       return outcome;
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
