// SPDX-License-Identifier: MIT
#include "stacks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "scheduler.hpp"
#include "shadow.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

/// Each stack gets this much more for the runtime's own frames, and as much below it for a guard.
constexpr std::size_t margin = std::size_t{128} * 1024;
constinit Address next_stack = layout::stacks;
constinit List<Thread*> stack_owners;  ///< By rising address.
constinit List<Thread*> with_own_stacks;
constinit List<Fiber*> fibers;  ///< On the stacks that the channel lists.

Thread** owner_of(Address address) {
  Thread** const after =
      std::upper_bound(stack_owners.begin(), stack_owners.end(), address,
                       [](Address one, const Thread* owner) { return one < owner->stack_bottom; });
  return after != stack_owners.begin() ? after - 1 : nullptr;
}

/// glibc keeps the stack of a thread that is over. The next has it, and so the same pthread_t.
Thread** reusable_stack(std::size_t size) {
  for (Thread** owner = stack_owners.end(); owner != stack_owners.begin();) {
    const Thread& old = **--owner;
    if (old.stack_size != size || !old.is_released) continue;
    if (scheduler.is_reusing()) scheduler.depend_on(old.ending);
    if (old.finished) return scheduler.reuses() ? owner : nullptr;
  }
  return nullptr;
}

int map_stack(Address bottom, std::size_t size) {
  constexpr int flags =
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_FIXED_NOREPLACE;
  void* const stack =
      mmap(reinterpret_cast<void*>(bottom), size, PROT_READ | PROT_WRITE, flags, -1, 0);
  return stack == MAP_FAILED ? errno : 0;
}

}  // namespace

void make_fibers() {
  Address bottom = layout::stacks + margin;
  for (const std::size_t size : std::span(channel->stack_sizes).first(channel->stack_size_count)) {
    Fiber* const fiber = map_stack(bottom, size) == 0 ? make_fiber(bottom, size) : nullptr;
    if (fiber == nullptr) end_execution(Result::Ending::needs_own_process);
    fibers.push_back(fiber);
    bottom += size + margin;
  }
}

Fiber& fiber_for(const Thread& thread) {
  const auto number = static_cast<unsigned>(owner_of(thread.stack_bottom) - stack_owners.begin());
  if (number >= fibers.size()) {
    const bool is_listed = number < channel->stack_size_count;
    end_execution(is_listed ? Result::Ending::needs_fibers : Result::Ending::needs_own_process);
  }
  if (fibers[number]->stack_top != thread.stack_bottom + thread.stack_size)
    end_execution(Result::Ending::needs_own_process);
  return *fibers[number];
}

int give_stack(Thread& thread, std::size_t size) {
  thread.stack_size = (size / margin + 2) * margin;
  if (Thread** const owner = reusable_stack(thread.stack_size)) {
    Thread& old = *std::exchange(*owner, &thread);
    reap(old);
    thread.acquire(old.clock);
    thread.stack_bottom = std::exchange(old.stack_bottom, 0);
    thread.history = mix(thread.history, old.id);
    old.stack_top = 0;
    record(Role::notable, "gives its next thread the id of", {.other = old.id});
    return 0;
  }
  thread.stack_bottom = next_stack + margin;
  next_stack = thread.stack_bottom + thread.stack_size;
  if (unsigned& listed = channel->stack_size_count;
      stack_owners.size() == listed && listed != channel->stack_sizes.size()) {
    channel->stack_sizes[listed++] = thread.stack_size;
  }
  stack_owners.push_back(&thread);
  return is_resident ? 0 : map_stack(thread.stack_bottom, thread.stack_size);
}

void give_own_stack(Thread& thread, void* stack, std::size_t size) {
  require_no_stack_in(address_of(stack), size);
  thread.has_own_stack = true;
  thread.stack_bottom = address_of(stack);
  thread.stack_size = size;
  with_own_stacks.push_back(&thread);
}

void reap(Thread& thread) {
  if (std::exchange(thread.is_reaped, true)) return;
  const pthread_t handle = std::exchange(thread.handle, {});
  if (is_resident) return;
  thread.baton.pass();
  REAL(pthread_join)(handle, nullptr);
}

void note_borrowing(Address start, std::size_t size, const char* action) {
  Thread** const found = owner_of(start);
  if (found == nullptr || *found == self) return;
  Thread& owner = **found;
  if (owner.finished) {
    add_failure(action, {reinterpret_cast<void*>(start)});
    found_bug("NoUseAfterFree", "use of a local or a thread_local of thread %u, which has ended",
              owner.id);
  }
  scheduler.note_reading(owner.ending);
  owner.lent_from = std::min(owner.lent_from, start);
  owner.lent_to = std::max(owner.lent_to, start + size);
}

void end_stack() {
  const Thread& thread = *self;
  if (thread.lent_to == 0) return;
  access(reinterpret_cast<void*>(thread.lent_from), thread.lent_to - thread.lent_from, Touch::free);
}

// Only a join says that a thread has left its stack.
void require_no_stack_in(Address start, std::size_t size) {
  for (const Thread* const thread : with_own_stacks) {
    const Address bottom = thread->stack_bottom;
    if (start >= bottom + thread->stack_size || bottom >= start + size) continue;
    if (thread->joined) continue;
    add_failure("gives away the stack of", {.other = thread->id});
    found_bug("NoUseAfterFree", "a thread's stack is freed or used again before it is joined");
  }
}

}  // namespace ctlpool::check
