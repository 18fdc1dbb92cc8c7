// SPDX-License-Identifier: MIT
// The program's clocks, as views of the scheduler's.
#pragma once

#include <ctime>

#include "../execution/cause.hpp"

namespace ctlpool::check {

/// In place of a deadline, for a timespec that POSIX answers with EINVAL.
inline constexpr Nanoseconds invalid_time = -2;

/// A time in the far future is `never`.
[[nodiscard]] Nanoseconds duration_of(const timespec& time);
[[nodiscard]] timespec timespec_of(Nanoseconds duration);
/// Both are on the scheduler's clock, and null is `never`.
[[nodiscard]] Nanoseconds deadline_of(const timespec* time, clockid_t clock);
[[nodiscard]] Nanoseconds deadline_in(const timespec* duration);

[[nodiscard]] timespec read_time(clockid_t clock);
/// As clock_nanosleep: it returns 0 or an errno value.
int sleep_on(clockid_t clock, int flags, const timespec* time, timespec* left);

}  // namespace ctlpool::check
