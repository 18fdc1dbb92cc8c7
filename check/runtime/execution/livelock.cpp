// SPDX-License-Identifier: MIT
#include "livelock.hpp"

#include <unwind.h>

#include <algorithm>

#include "scheduler.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

#ifdef __aarch64__
constexpr std::array callee_saved_registers{19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
#else
constexpr std::array callee_saved_registers{3, 6, 12, 13, 14, 15};
#endif

constexpr unsigned steps_watched = 256;  ///< Of each thread that can run.
constexpr unsigned most_values_in_a_circle = 64;

/// What the program does during one spell of watching.
struct Watch {
  unsigned start = 0;
  Table<unsigned> steps;    ///< By thread.
  Table<unsigned> samples;  ///< By thread: how many different states its loop was seen in.
  Table<bool> states;
  Table<bool> values;
  bool locals_change = false;
};

constinit Watch* watch = nullptr;
constinit unsigned next_watch = 1U << 18;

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

[[noreturn]] void end_as_livelock() {
  scheduler.explain_waits();
  found_bug("NoLivelock", "livelock: the threads that can run go round loops that change nothing");
}

// A counter among the locals may be a loop's bound, or only a back-off. It is taken for a back-off
// only at the limit, and only if the loop also yields or sleeps.
void end_watch(bool is_circle) {
  watching_for_livelock = false;
  if (is_circle && !watch->locals_change) end_as_livelock();
  if (next_watch < max_steps) {
    next_watch = std::min(next_watch * 4, max_steps);
    return;
  }
  if (is_circle && any_thread_pauses()) end_as_livelock();
  give_up("a limit was passed: an execution took more than %u steps, and may never end", max_steps);
}

void watch_step() {
  unsigned& steps = watch->steps[self->id + 1];
  // The first half finds the frame of the loop, and the second looks at it.
  if (++steps == 1) self->calls.mark();
  if (steps > steps_watched / 2 && steps <= steps_watched && !watch->locals_change &&
      !std::exchange(watch->states[hash_of_locals() | 1], true)) {
    watch->locals_change = ++watch->samples[self->id + 1] > steps_watched / 8;
  }
  const unsigned threads = scheduler.live_threads().size();
  const bool changes_memory = watch->values.size() > most_values_in_a_circle * threads;
  const bool is_too_long = channel->result.steps - watch->start > max_steps / 10;
  if (changes_memory || is_too_long) return end_watch(false);
  if (steps % steps_watched == 0 && has_seen_every_thread()) end_watch(true);
}

}  // namespace

void count_steps(unsigned steps) {
  channel->result.steps += steps;
  if (channel->result.steps < next_watch) return;
  if (!std::exchange(watching_for_livelock, true)) {
    watch = arena_new<Watch>();
    watch->start = channel->result.steps;
    for (Thread* const thread : scheduler.live_threads()) thread->pauses = 0;
  }
  watch_step();
}

// The loop may be waiting for a time to come, whether or not its locals show that.
void note_clock_reading() {
  if (watching_for_livelock) watch->locals_change = true;
}

void note_write(Address address, std::uint64_t value) {
  if (!self->has_on_stack(address)) watch->values[mix(address, value) | 1] = true;
}

}  // namespace ctlpool::check
