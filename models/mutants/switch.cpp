// SPDX-License-Identifier: MIT
#include "switch.hpp"

#include <cstdlib>
#include <cstring>

#include "../support/refinement_shape.hpp"

bool ctlpool::mutants::is_chosen(const char* name) noexcept {
  static const char* const chosen = std::getenv("CTLPOOL_MUTANT");
  return chosen != nullptr && std::strcmp(chosen, name) == 0;
}

// The spec does not follow a mutant. It would stop at the first step that differs, and the
// counterexample would end before it shows the harm.
void ctlpool::model::refine(const PoolShape& /*shape*/) {}
