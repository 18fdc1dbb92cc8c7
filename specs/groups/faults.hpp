// SPDX-License-Identifier: MIT
// The wrong actions of group_faults.py, in the twin.
#pragma once

#include <array>

#include "../explorer/rule_scenario.hpp"
#include "actions.hpp"

namespace ctlpool::spec::groups {

inline constexpr auto wrong_actions = std::to_array<WrongAction<Twin>>({
    {"taken_twice", "Take",
     [](const Move& m, const Twin::Rule& right) {
       if (chosen(m) == Stage::finished) chosen(m) = Stage::posted;
       return right.perform(m);
     }},
    {"count_is_not_read", "ReadCount",
     [](const Move& m, const Twin::Rule& right) {
       m.me.clear = true;
       return right.perform(m);
     }},
    {"failure_is_not_counted", "Report",
     [](const Move& m, const Twin::Rule& right) {
       m.state.error = false;
       return right.perform(m);
     }},
});

}  // namespace ctlpool::spec::groups
