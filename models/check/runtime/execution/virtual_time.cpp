// SPDX-License-Identifier: MIT
// The scheduler's clock. It moves when every thread waits, when a time-out fires early, and now and
// then while threads are busy.
//
// Reading it moves only the reader's own time, which travels with what the reader writes. So no
// thread can see time stand still or go back, and yet two readings do not conflict.
#include <algorithm>

#include "graph_atomics.hpp"
#include "livelock.hpp"
#include "scheduler.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds one_second = 1'000'000 * microsecond;
constexpr Nanoseconds one_day = 86'400 * one_second;

}  // namespace

Nanoseconds Scheduler::local_time() {
  chooser.segment.current.reads |= clock_bit;
  self->history = mix(self->history, static_cast<std::uint64_t>(now_));
  return self->time = std::max(self->time, now_);
}

void Scheduler::set_clock(Nanoseconds time) {
  chooser.segment.current.writes |= clock_bit;
  now_ = std::max(now_, time);
  for (Timer* const timer : timers_) {
    if (timer->due > now_) continue;
    const Nanoseconds times = timer->interval != 0 ? 1 + (now_ - timer->due) / timer->interval : 1;
    timer->due = timer->interval != 0 ? timer->due + times * timer->interval : never;
    if (jumped_early_) channel->result.time_ran_early = true;
    timer->ring(static_cast<std::uint64_t>(times));
  }
}

void Scheduler::set_timer(Timer& timer, Nanoseconds due, Nanoseconds interval) {
  if (is_in_graph) leave_graph("a timer");
  timer.due = due;
  timer.interval = std::min(interval, never / 4);
  if (std::count(timers_.begin(), timers_.end(), &timer) == 0) timers_.push_back(&timer);
  if (due <= local_time()) catch_up();
}

Nanoseconds Scheduler::next_timer() const {
  Nanoseconds next = never;
  for (const Timer* const timer : timers_) {
    if (timer->due < next && timer->is_heard()) next = timer->due;
  }
  return next;
}

bool Scheduler::is_held_up_until(Nanoseconds time, const char* action) {
  if (self->spin.is_spinning() || inject(left.timeouts) == 0) return false;
  is_in_graph ? graph_advance_clock(time) : set_clock(time);
  record(Role::early_timeout, action);
  return true;
}

Nanoseconds Scheduler::read_clock() {
  step({.preemptible = !is_alone()});
  if (is_in_graph) self->time = std::max(self->time, graph_read_clock());
  is_clock_watched_ = is_clock_watched_ || self->spin.is_spinning();
  note_clock_reading();
  // Only the program knows what it compares this reading with. So the time that may pass is long,
  // and ends in a second's last microsecond, where arithmetic on a timespec has to carry.
  const Nanoseconds tomorrow = (local_time() / one_second + 1) * one_second + one_day;
  (void)is_held_up_until(tomorrow - 2 * microsecond, "finds that a day has passed");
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

void Scheduler::pass_time_to(Nanoseconds time) {
  set_clock(time);
  busy_rounds_ = 0;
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
  set_clock(std::min(deadline, now_ + (100 * microsecond << doublings)));
}

}  // namespace ctlpool::check
