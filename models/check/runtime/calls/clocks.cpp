// SPDX-License-Identifier: MIT
#include "clocks.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "../execution/scheduler.hpp"
#include "../execution/shadow.hpp"
#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

constexpr Nanoseconds second = 1'000'000'000;

Nanoseconds offset_of(clockid_t clock) {
  constexpr Nanoseconds start_of_2026 = 1'767'225'600 * second;
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI) {
    return start_of_2026 - Scheduler::start_time;
  }
  const bool counts_cpu = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  return counts_cpu ? -Scheduler::start_time : 0;
}

bool is_valid(const timespec& time) { return time.tv_nsec >= 0 && time.tv_nsec < second; }

}  // namespace

timespec timespec_of(Nanoseconds duration) { return {duration / second, duration % second}; }

timespec read_time(clockid_t clock) {
  return timespec_of(scheduler.read_clock() + offset_of(clock));
}

Nanoseconds duration_of(const timespec& time) {
  if (time.tv_sec < 0) return 0;
  return time.tv_sec >= never / second - 1 ? never : time.tv_sec * second + time.tv_nsec;
}

Nanoseconds deadline_of(const timespec* time, clockid_t clock) {
  if (time != nullptr && !is_valid(*time)) return invalid_time;
  if (time == nullptr || duration_of(*time) == never) return never;
  const Nanoseconds deadline = std::max<Nanoseconds>(duration_of(*time) - offset_of(clock), 0);
  return deadline >= never / 2 ? never : scheduler.segmented(deadline);
}

Nanoseconds deadline_in(const timespec* duration) {
  if (duration == nullptr) return never;
  if (!is_valid(*duration) || duration->tv_sec < 0) return invalid_time;
  return scheduler.deadline_after(duration_of(*duration));
}

int sleep_on(clockid_t clock, int flags, const timespec* time, timespec* left) {
  const bool is_absolute = (flags & TIMER_ABSTIME) != 0;
  if (!is_valid(*time) || time->tv_sec < 0) return EINVAL;
  if (!is_absolute && duration_of(*time) == 0) {
    scheduler.yield();
    act_if_cancelled();
    return 0;
  }
  step_for_signals();
  const Nanoseconds deadline = is_absolute ? deadline_of(time, clock) : deadline_in(time);
  record(Role::routine, "sleeps");
  Wait wait{.what = "sleeps",
            .deadline = deadline,
            .on_signal = OnSignal::fails,
            .is_cancellation_point = true};
  if (scheduler.await({}, wait, [] { return false; }) != Wake::interrupted) return 0;
  if (left != nullptr && !is_absolute)
    *left = timespec_of(std::max<Nanoseconds>(deadline - scheduler.local_time(), 0));
  return EINTR;
}

REPLACE(int, clock_gettime, clockid_t clock, timespec* time) {
  ENTER_OR_FORWARD(clock_gettime, clock, time);
  *time = read_time(clock);
  access(time, sizeof *time, Touch::write);
  return 0;
}
REPLACE(int, timespec_get, timespec* time, int base) {
  ENTER_OR_FORWARD(timespec_get, time, base);
  *time = read_time(CLOCK_REALTIME);
  return base;
}
REPLACE(int, gettimeofday, timeval* time, void* zone) {
  ENTER_OR_FORWARD(gettimeofday, time, zone);
  const timespec now = read_time(CLOCK_REALTIME);
  if (time == nullptr) return 0;
  *time = {now.tv_sec, now.tv_nsec / 1000};
  access(time, sizeof *time, Touch::write);
  return 0;
}
REPLACE(time_t, time, time_t* result) {
  ENTER_OR_FORWARD(time, result);
  const time_t now = read_time(CLOCK_REALTIME).tv_sec;
  if (result != nullptr) *result = now;
  return now;
}
REPLACE(clock_t, clock, void) {
  ENTER_OR_FORWARD(clock, );
  return duration_of(read_time(CLOCK_PROCESS_CPUTIME_ID)) / (second / CLOCKS_PER_SEC);
}

REPLACE(int, clock_nanosleep, clockid_t clock, int flags, const timespec* time, timespec* left) {
  ENTER_OR_FORWARD(clock_nanosleep, clock, flags, time, left);
  return sleep_on(clock, flags, time, left);
}
REPLACE(int, nanosleep, const timespec* time, timespec* left) {
  ENTER_OR_FORWARD(nanosleep, time, left);
  return with_errno(sleep_on(CLOCK_MONOTONIC, 0, time, left));
}
REPLACE(int, usleep, useconds_t microseconds) {
  ENTER_OR_FORWARD(usleep, microseconds);
  const timespec time = timespec_of(Nanoseconds{microseconds} * 1000);
  return with_errno(sleep_on(CLOCK_MONOTONIC, 0, &time, nullptr));
}
REPLACE(unsigned, sleep, unsigned seconds) {
  ENTER_OR_FORWARD(sleep, seconds);
  timespec time{seconds, 0};
  const bool is_cut_short = sleep_on(CLOCK_MONOTONIC, 0, &time, &time) != 0;
  return is_cut_short ? static_cast<unsigned>(std::max(time.tv_sec, 1L)) : 0;
}
REPLACE(int, sched_yield, void) {
  ENTER_OR_FORWARD(sched_yield, );
  scheduler.yield();
  return 0;
}

}  // namespace ctlpool::check
