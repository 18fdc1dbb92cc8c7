// SPDX-License-Identifier: MIT
// A state of the pool's twin, in the text to which graph.py reduces TLC's.
#pragma once

#include <string>
#include <string_view>

#include "scenario.hpp"

namespace ctlpool::spec {

/// As the TLA+ spells them.
[[nodiscard]] std::string_view to_string(At at);
[[nodiscard]] const char* to_string(Why why);
[[nodiscard]] const char* to_string(Fate fate);
[[nodiscard]] const char* to_string(Met met);

[[nodiscard]] std::string state_text(const Scenario& scenario, const State& state);

}  // namespace ctlpool::spec
