// SPDX-License-Identifier: MIT
// The program's clocks, as views of the scheduler's.
#pragma once

#include <ctime>

#include "../execution/cause.hpp"

namespace ctlpool::check {

/// A time in the far future is `never`.
[[nodiscard]] Nanoseconds duration_of(const timespec& time);
/// On the scheduler's clock. Null is `never`.
[[nodiscard]] Nanoseconds deadline_of(const timespec* time, clockid_t clock);
void sleep_for(Nanoseconds duration);

}  // namespace ctlpool::check
