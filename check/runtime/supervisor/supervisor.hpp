// SPDX-License-Identifier: MIT
#pragma once

#include "../channel.hpp"

namespace ctlpool::check {

/// Checks the program, reports, and exits. It returns only in a process that is to run one
/// execution, with that execution's channel.
Channel& supervise(char** arguments);

}  // namespace ctlpool::check
