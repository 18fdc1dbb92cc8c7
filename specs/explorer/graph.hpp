// SPDX-License-Identifier: MIT
// The twin's state graph, in the text to which graph.py reduces TLC's.
#pragma once

#include <ostream>

#include "scenario.hpp"

namespace ctlpool::spec {

/// As the TLA+ spells them.
[[nodiscard]] const char* to_string(At at);
[[nodiscard]] const char* to_string(Why why);
[[nodiscard]] const char* to_string(Fate fate);

/// A line `state TEXT` for each state, the first being the initial one, and a line
/// `step FROM TO THREAD ACTION` for each transition. States count from 0, and threads from 1.
void print_graph(const Scenario& scenario, std::ostream& out);

}  // namespace ctlpool::spec
