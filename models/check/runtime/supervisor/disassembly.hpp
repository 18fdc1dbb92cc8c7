// SPDX-License-Identifier: MIT
// Finds the instructions that system/instructions.hpp traps, by binutils' objdump.
#pragma once

#include <vector>

#include "../system/instructions.hpp"

namespace ctlpool::check {

/// In all the modules that were compiled for the checker, by rising address.
[[nodiscard]] std::vector<Instruction> uninstrumented_instructions();

}  // namespace ctlpool::check
