// SPDX-License-Identifier: MIT
// Ends an execution that goes round in a circle.
#pragma once

#include <cstdint>

#include "thread.hpp"

namespace ctlpool::check {

inline constinit bool watching_for_livelock = false;
[[nodiscard]] inline bool is_watching_for_livelock() { return watching_for_livelock; }

void count_steps(unsigned steps);
void note_clock_reading();
/// While it is watching, each write must be noted with its value.
void note_write(Address address, std::uint64_t value);
[[noreturn]] void end_as_livelock();

}  // namespace ctlpool::check
