// SPDX-License-Identifier: MIT
// Wrong actions, to show that each promise can fail. faults.py makes the same ones in the TLA+.
#pragma once

#include <string_view>

#include "../twin/move.hpp"

namespace ctlpool::spec {

struct Fault {
  std::string_view name;
  std::string_view action;  ///< The one that it replaces.
  Outcome (*perform)(const Move&);
};

/// Throws std::runtime_error if there is none of that name.
[[nodiscard]] const Fault& find_fault(std::string_view name);

}  // namespace ctlpool::spec
