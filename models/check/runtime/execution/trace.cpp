// SPDX-License-Identifier: MIT
#include "trace.hpp"

#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>

#include "heap.hpp"
#include "scheduler.hpp"

namespace ctlpool::check {
namespace {

constinit Table<StackId> stack_ids;

StackId stack_with(StackId caller, Address pc) {
  StackId& id = stack_ids[mix(pc, caller) | 1];
  if (id == 0) {
    if (channel->result.stack_count == channel->stacks.size()) return caller;
    id = channel->result.stack_count++;
    channel->stacks[id] = {pc, caller};
  }
  return id;
}

Local local_at(const Thread& owner, Address address) {
  Local local{.address = address};
  for (unsigned level = owner.calls.depth();
       level-- != 0 && owner.calls[level].bottom <= address;) {
    local.function = owner.calls[level].function;
    local.frame_pointer = owner.calls[level].frame_pointer;
  }
  return local;
}

/// The heap has no types, but a `this` or another pointer in the running thread's frames has.
void find_pointers(Origin& origin) {
  constexpr unsigned frames_searched = 16;
  const CallStack& calls = self->calls;
  auto* found = origin.locals.begin();
  for (unsigned level = std::max(calls.depth(), frames_searched) - frames_searched;
       level < calls.depth(); ++level) {
    const Frame& frame = calls[level];
    if (!self->has_on_stack(frame.bottom) || !self->has_on_stack(frame.frame_pointer)) continue;
    for (Address slot = frame.bottom; slot < frame.frame_pointer; slot += sizeof slot) {
      const Address value = *reinterpret_cast<const Address*>(slot);
      if (value < origin.block || value > origin.address) continue;
      *found = {slot, frame.function, frame.frame_pointer, value};
      if (++found == origin.locals.end()) return;
    }
  }
}

Origin origin_of(Address address) {
  Origin origin{.kind = Origin::Kind::global, .address = address};
  if (const HeapBlock* const block = heap_block_at(address)) {
    origin.kind = Origin::Kind::heap;
    origin.block = block->start;
    origin.allocation = block->allocated_at;
    find_pointers(origin);
  }
  for (const Thread* const owner : scheduler.threads()) {
    if (!owner->has_on_stack(address)) continue;
    origin.kind = Origin::Kind::stack;
    origin.locals[0] = local_at(*owner, address);
  }
  return origin;
}

void set_message(const char* format, std::va_list arguments) {
  std::vsnprintf(channel->message.data(), channel->message.size(), format, arguments);
}

}  // namespace

bool tracing_now() {
  const Plan& plan = channel->plan;
  const std::uint64_t position = channel->result.event_count;
  if (!plan.traces || position >= plan.first_traced_event) return plan.traces;
  static unsigned next = 0;
  while (next != plan.focus_count && channel->focus[next] + plan.radius <= position) ++next;
  return next != plan.focus_count && position + plan.radius >= channel->focus[next];
}

StackId unwound_stack() {
  struct Frames {
    std::array<Address, 64> pcs;
    unsigned count = 0;
  } frames;
  const auto visit = [](_Unwind_Context* context, void* argument) {
    auto& found = *static_cast<Frames*>(argument);
    int interrupted = 0;  // every other pc is a return address, just after its instruction
    const Address pc = _Unwind_GetIPInfo(context, &interrupted);
    if (pc != 0) found.pcs[found.count++] = pc + (interrupted != 0 ? 1 : 0);
    return found.count < found.pcs.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &frames);
  StackId stack = 0;
  while (frames.count != 0) stack = stack_with(stack, frames.pcs[--frames.count]);
  return stack;
}

StackId quick_stack() {
  if (!tracing()) return 0;
  const CallStack& calls = self->calls;
  // A call by way of a library, as from operator new, leaves the line that made it unrecorded.
  constexpr Address longest_function = 1 << 20;
  if (calls.depth() == 0 || self->pc - calls[calls.depth() - 1].function > longest_function)
    return unwound_stack();
  unsigned level = calls.depth();
  while (level != 0 && calls[level - 1].traced == 0) --level;
  StackId stack = level == 0 ? 0 : calls[level - 1].traced;
  for (; level < calls.depth(); ++level) {
    stack = calls[level].traced = stack_with(stack, calls[level].caller);
  }
  return stack_with(stack, self->pc);
}

Event describe(Role role, const char* action, const Detail& detail) {
  return {.role = role,
          .action = action,
          .thread = self->id,
          .other = detail.other,
          .has_value = detail.value.has_value(),
          .value = detail.value.value_or(0),
          .object = detail.object != nullptr ? origin_of(address_of(detail.object)) : Origin{},
          .position = channel->result.event_count};
}

void record(Role role, const char* action, const Detail& detail) {
  if (role == Role::routine && (self->spin.is_spinning() || scheduler.threads().size() == 1))
    return;
  if (role == Role::early_timeout) channel->result.time_ran_early = true;
  if (tracing_now() && channel->result.traced_count != max_events) {
    Event& event = channel->events[channel->result.traced_count++];
    event = describe(role, action, detail);
    event.stack = unwound_stack();
  }
  ++channel->result.event_count;
}

void add_finding(const Event& event) {
  unsigned& count = channel->result.finding_count;
  if (count < channel->findings.size()) channel->findings[count++] = event;
}

void add_failure(const char* action, const Detail& detail) {
  Event event = describe(Role::failure, action, detail);
  event.stack = unwound_stack();
  add_finding(event);
}

void note_entropy(const char* call) {
  Event& entropy = channel->result.entropy;
  if (entropy.stack != 0) return;
  entropy = describe(Role::notable, call);
  entropy.stack = unwound_stack();
}

void note_gap(const char* what, std::int64_t number) {
  Result& result = channel->result;
  for (unsigned index = 0; index < result.gap_count; ++index) {
    if (result.gaps[index].what == what && result.gaps[index].number == number) return;
  }
  if (result.gap_count != result.gaps.size())
    result.gaps[result.gap_count++] = {what, number, unwound_stack()};
}

void end_execution(Result::Ending ending) {
  channel->result.ending = ending;
  if (channel->plan.keeps_output) fflush_unlocked(stdout);
  if (channel->plan.in_debugger) {
    dprintf(STDERR_FILENO, "ctlpool-check: %s\n", channel->message.data());
    std::raise(SIGTRAP);
  }
  REAL(_exit)(ending == Result::Ending::bug ? 1 : 2);
  __builtin_unreachable();
}

void found_bug(const char* promise, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  set_message(format, arguments);
  va_end(arguments);
  channel->result.promise = promise;
  end_execution(Result::Ending::bug);
}

void give_up(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  set_message(format, arguments);
  va_end(arguments);
  // If the arena is spent, taking the stack comes back here.
  static bool is_giving_up = false;
  if (self != nullptr && !std::exchange(is_giving_up, true) && channel->result.finding_count == 0)
    add_failure("stops");
  end_execution(Result::Ending::cannot_check);
}

}  // namespace ctlpool::check
