// SPDX-License-Identifier: MIT
#include "clocks.hpp"

#include <sys/time.h>

#include <algorithm>
#include <cerrno>

#include "../execution/scheduler.hpp"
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

timespec read_time(clockid_t clock) {
  const Nanoseconds time = scheduler.read_clock() + offset_of(clock);
  return {time / second, time % second};
}

void sleep_until(Nanoseconds deadline) {
  record(Role::routine, "sleeps");
  Wait wait{.what = "sleeps", .deadline = deadline};
  scheduler.await({}, wait, [] { return false; });
}

bool is_valid(const timespec& time) {
  return time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < second;
}

}  // namespace

Nanoseconds duration_of(const timespec& time) {
  if (time.tv_sec < 0) return 0;
  return time.tv_sec >= never / second - 1 ? never : time.tv_sec * second + time.tv_nsec;
}

Nanoseconds deadline_of(const timespec* time, clockid_t clock) {
  if (time == nullptr || duration_of(*time) == never) return never;
  const Nanoseconds deadline = std::max<Nanoseconds>(duration_of(*time) - offset_of(clock), 0);
  return deadline >= never / 2 ? never : scheduler.segmented(deadline);
}

void sleep_for(Nanoseconds duration) {
  duration == 0 ? scheduler.yield() : sleep_until(scheduler.deadline_after(duration));
}

REPLACE(int, clock_gettime, clockid_t clock, timespec* time) {
  ENTER_OR_FORWARD(clock_gettime, clock, time);
  *time = read_time(clock);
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
  if (time != nullptr) *time = {now.tv_sec, now.tv_nsec / 1000};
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
  if (!is_valid(*time)) return EINVAL;
  (flags & TIMER_ABSTIME) != 0 ? sleep_until(deadline_of(time, clock))
                               : sleep_for(duration_of(*time));
  return 0;
}
REPLACE(int, nanosleep, const timespec* time, timespec* left) {
  ENTER_OR_FORWARD(nanosleep, time, left);
  if (!is_valid(*time)) {
    errno = EINVAL;
    return -1;
  }
  sleep_for(duration_of(*time));
  return 0;
}
REPLACE(int, usleep, useconds_t microseconds) {
  ENTER_OR_FORWARD(usleep, microseconds);
  sleep_for(Nanoseconds{microseconds} * 1000);
  return 0;
}
REPLACE(unsigned, sleep, unsigned seconds) {
  ENTER_OR_FORWARD(sleep, seconds);
  sleep_for(seconds * second);
  return 0;
}
REPLACE(int, sched_yield, void) {
  ENTER_OR_FORWARD(sched_yield, );
  scheduler.yield();
  return 0;
}

}  // namespace ctlpool::check
