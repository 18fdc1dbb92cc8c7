// SPDX-License-Identifier: MIT
#include "livelock.hpp"

#include <unwind.h>

#include <algorithm>

#include "scheduler.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

/// A spell of watching has three phases. The first finds the frame of each thread's loop, the
/// second learns the values that the program writes and the states of those frames, and the third
/// looks for a new one. So a loop of any length that counts its rounds, anywhere, is no circle.
struct Watch {
  std::uint64_t start = 0;
  std::uint64_t phase_length = 0;
  Table<unsigned> steps;  ///< By thread, in the third phase.
  Table<bool> known;
  Table<std::uint64_t> last_values;
  bool values_change = false;
  bool memory_is_new = false;
  bool locals_are_new = false;

  [[nodiscard]] std::uint64_t phase() const {
    return (channel->result.steps - start) / phase_length;
  }
  [[nodiscard]] bool is_new(std::uint64_t hash) {
    return !std::exchange(known[hash | 1], true) && phase() >= 2;
  }
};

constexpr unsigned steps_watched = 64;  ///< Of each thread that can run.

constinit Watch* watch = nullptr;
constinit std::uint64_t next_watch = 1U << 18;

/// A hash of the frames in which the running thread's loop lives, with their registers.
std::uint64_t hash_of_locals() {
  struct Search {
    Address bottom;
    std::uint64_t hash;
  } search{self->calls.lasting_bottom(), self->id};
  if (!self->has_on_stack(search.bottom)) return channel->result.steps;

  const auto visit = [](_Unwind_Context* context, void* argument) {
    auto& found = *static_cast<Search*>(argument);
    if (_Unwind_GetCFA(context) < found.bottom) return _URC_NO_REASON;
    for (const int number : callee_saved_registers) {
      found.hash = mix(found.hash, _Unwind_GetGR(context, number));
    }
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &search);
  for (Address word = search.bottom; word < self->stack_top; word += sizeof word) {
    search.hash = mix(search.hash, *reinterpret_cast<const Address*>(word));
  }
  return search.hash;
}

bool has_seen_every_thread() {
  return std::all_of(
      scheduler.live_threads().begin(), scheduler.live_threads().end(), [](const Thread* thread) {
        const bool waits_for_good = !scheduler.can_run(*thread) && thread->wait->deadline == never;
        return waits_for_good || watch->steps.find(thread->id + 1) >= steps_watched;
      });
}

bool any_thread_pauses() {
  return std::any_of(scheduler.live_threads().begin(), scheduler.live_threads().end(),
                     [](const Thread* thread) { return thread->pauses != 0; });
}

// A counter among the locals may be a loop's bound, or only a back-off. It is taken for a back-off
// only in a very long execution, where no memory changes at all and a loop yields or sleeps.
void end_watch(bool is_circle) {
  watching_for_livelock = false;
  const bool is_late = next_watch >= long_execution;
  const bool backs_off = is_late && !watch->values_change && any_thread_pauses();
  if (is_circle && (!watch->locals_are_new || backs_off)) end_as_livelock();
  next_watch = is_late ? next_watch * 4 : std::min<std::uint64_t>(next_watch * 4, long_execution);
}

void watch_step() {
  const std::uint64_t phase = watch->phase();
  if (phase == 0) return;
  if (!watch->locals_are_new && phase <= 2 && watch->is_new(hash_of_locals()))
    watch->locals_are_new = true;
  const bool is_too_long = channel->result.steps - watch->start > long_execution / 10 && phase > 3;
  if (watch->memory_is_new || is_too_long) return end_watch(false);
  if (phase < 2) return;
  const unsigned steps = ++watch->steps[self->id + 1];
  if (phase > 2 && steps % steps_watched == 0 && has_seen_every_thread()) end_watch(true);
}

}  // namespace

void end_as_livelock() {
  scheduler.explain_waits();
  found_bug("NoLivelock", "livelock: the threads that can run go round loops that change nothing");
}

void count_steps(unsigned steps) {
  channel->result.steps += steps;
  if (channel->result.steps < next_watch) return;
  if (!std::exchange(watching_for_livelock, true)) {
    watch = arena_new<Watch>();
    watch->start = channel->result.steps;
    watch->phase_length =
        std::uint64_t{4} * Scheduler::longest_spin * std::min(scheduler.live_threads().size(), 16U);
    for (Thread* const thread : scheduler.live_threads()) {
      thread->pauses = 0;
      thread->calls.mark();
    }
  }
  watch_step();
}

// The loop may be waiting for a time to come, whether or not its locals show that.
void note_clock_reading() {
  if (watching_for_livelock) watch->locals_are_new = true;
}

void note_write(Address address, std::uint64_t value) {
  if (self->has_on_stack(address)) return;
  const std::uint64_t hash = mix(address, value) | 1;
  const std::uint64_t last = std::exchange(watch->last_values[address], hash);
  if (last != 0 && last != hash) watch->values_change = true;
  if (watch->is_new(hash)) watch->memory_is_new = true;
}

}  // namespace ctlpool::check
