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

}  // namespace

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
  stack_owners.push_back(&thread);
  void* const stack =
      mmap(reinterpret_cast<void*>(thread.stack_bottom), thread.stack_size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_FIXED_NOREPLACE, -1, 0);
  return stack == MAP_FAILED ? errno : 0;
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
  thread.baton.pass();
  REAL(pthread_join)(std::exchange(thread.handle, {}), nullptr);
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
