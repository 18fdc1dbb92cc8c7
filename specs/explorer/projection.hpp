// SPDX-License-Identifier: MIT
// The explorer's transitions, reduced to what the proofs keep of a state.
#pragma once

#include <ostream>
#include <span>

#include "scenario.hpp"

namespace ctlpool::spec {

/// Prints each distinct one once, as a line with tabs between its parts. For proof/word.smt2:
///   "word", the action, and each field of the State before and after
/// For proof/pool_*.smt2:
///   "pool", the action, JdkRule and how many others are listed, searching and parking, and then
///   pool, task, me and peer, before and after. A thread is followed by six digits: whether the
///   twin takes it as listed, searching, parking, restless, busy and about to evict.
void print_projections(std::span<const Scenario> scenarios, std::ostream& out);

}  // namespace ctlpool::spec
