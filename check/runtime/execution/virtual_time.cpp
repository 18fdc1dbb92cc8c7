// SPDX-License-Identifier: MIT
// The scheduler's clock. It moves when every thread waits, when a time-out fires early, and now and
// then while threads are busy.
//
// Reading it moves only the reader's own time, which travels with what the reader writes. So no
// thread can see time stand still or go back, and yet two readings do not conflict.
#include <algorithm>

#include "livelock.hpp"
#include "scheduler.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds one_day = 86'400'000'000 * microsecond;

}  // namespace

Nanoseconds Scheduler::local_time() {
  chooser_.segment.current.reads |= clock_.bit;
  self->history = mix(self->history, static_cast<std::uint64_t>(clock_.time));
  return self->time = std::max(self->time, clock_.time);
}

void Scheduler::set_clock(Nanoseconds time) {
  chooser_.segment.current.writes |= clock_.bit;
  clock_.time = std::max(clock_.time, time);
}

Nanoseconds Scheduler::read_clock() {
  step({.preemptible = !is_alone()});
  is_clock_watched_ = is_clock_watched_ || self->spin.is_spinning();
  note_clock_reading();
  // A loop that watches the clock is a time-out too, with a deadline that only the program knows.
  if (self->spin.round() == 2 && live_.size() > 1 && inject(left.timeouts) != 0) {
    set_clock(local_time() + one_day);
    record(Role::early_timeout, "finds that a day has passed");
  }
  return self->time = local_time() + microsecond;
}

Nanoseconds Scheduler::deadline_after(Nanoseconds duration) {
  const Nanoseconds now = local_time();
  return duration >= never / 2 - now ? never : segmented(now + duration);
}

Nanoseconds Scheduler::segmented(Nanoseconds deadline) {
  constexpr unsigned exact_rounds = 2000;
  const unsigned rounds = self->spin.round();
  if (rounds <= exact_rounds) return deadline;
  return std::max(deadline,
                  local_time() + (microsecond << std::min((rounds - exact_rounds) / 256, 20U)));
}

Nanoseconds Scheduler::next_deadline() const {
  Nanoseconds next = never;
  for (const Thread* const thread : live_) {
    if (!can_run(*thread)) next = std::min(next, thread->wait->deadline);
  }
  return next;
}

// Busy threads may be waiting for a sleeper, or for the clock itself. Where no time-out may fire
// early, they get a long while to finish before the clock gathers speed.
void Scheduler::let_time_pass() {
  busy_steps_ = 0;
  const bool may_be_early = channel->plan.rules.timeouts != 0;
  const Nanoseconds deadline = next_deadline();
  if (deadline != never && may_be_early) {
    jumped_early_ = true;
    return set_clock(deadline);
  }
  const bool is_awaited = std::exchange(is_clock_watched_, false) || deadline != never;
  busy_rounds_ = is_awaited ? busy_rounds_ + 1 : 0;
  const unsigned slow_rounds = may_be_early ? 8 : 256;
  const unsigned doublings = std::min(std::max(busy_rounds_, slow_rounds) - slow_rounds, 22U);
  set_clock(std::min(deadline, clock_.time + (100 * microsecond << doublings)));
}

}  // namespace ctlpool::check
