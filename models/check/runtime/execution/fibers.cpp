// SPDX-License-Identifier: MIT
#include "fibers.hpp"

#include <sys/auxv.h>

#include <csignal>
#include <cstring>

#include "arena.hpp"

namespace ctlpool::check {

#ifdef __x86_64__
// A context has the registers that a call preserves, and at its lowest the floating-point modes.
asm(R"(
  .pushsection .text
  .macro ctlpool_save_context
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  sub $8, %rsp; stmxcsr (%rsp); fnstcw 4(%rsp)
  mov %rsp, (%rdi); mov %fs:0, %rax; mov %rax, 8(%rdi)
  .endm

ctlpool_sleep_for_good:
  ctlpool_save_context
  mov %rsi, %rdi; movl $1, (%rdi); mov $1, %esi; mov $1, %edx; mov $202, %eax; syscall  # futex
1:mov $34, %eax; syscall; jmp 1b                                                        # pause

  .globl ctlpool_switch_context, ctlpool_call_on_stack
  .hidden ctlpool_switch_context, ctlpool_call_on_stack
ctlpool_switch_context:
  ctlpool_save_context
  mov 8(%rsi), %rax; wrfsbase %rax; mov (%rsi), %rsp
  ldmxcsr (%rsp); fldcw 4(%rsp); add $8, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret

ctlpool_call_on_stack:
  ctlpool_save_context
  mov %rsi, %rsp; call *%rdx; ud2
  .popsection
)");

/// Returns on the main thread. The real one passes `born`, and never touches its stack again.
[[gnu::visibility("hidden")]] void sleep_for_good(Context& from,
                                                  Baton& born) __asm__("ctlpool_sleep_for_good");

namespace {

constinit Baton born;

void* be_born(void* argument) {
  Fiber& fiber = *static_cast<Fiber*>(argument);
  fiber.system_id = gettid();
  sleep_for_good(fiber.context, born);
  return fiber.routine(fiber.argument);
}

void* stack_of(const Fiber& fiber) { return reinterpret_cast<void*>(fiber.context.stack_pointer); }
std::size_t size_of(const Fiber& fiber) { return fiber.stack_top - fiber.context.stack_pointer; }

}  // namespace

bool can_run_fibers() {
  constexpr unsigned long may_write_thread_pointer = 2;  // HWCAP2_FSGSBASE
  return (getauxval(AT_HWCAP2) & may_write_thread_pointer) != 0;
}

Fiber* make_fiber(Address stack_bottom, std::size_t size) {
  auto* const fiber = arena_new<Fiber>();
  fiber->stack_top = stack_bottom + size;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, reinterpret_cast<void*>(stack_bottom), size);
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  const int error = REAL(pthread_create)(&fiber->handle, &attributes, be_born, fiber);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) return nullptr;
  born.take();
  fiber->image = REAL(memcpy)(arena_bytes(size_of(*fiber)), stack_of(*fiber), size_of(*fiber));
  return fiber;
}

Context begin_fiber(Fiber& fiber, void* (*routine)(void*), void* argument) {
  if (fiber.routine != nullptr) REAL(memcpy)(stack_of(fiber), fiber.image, size_of(fiber));
  fiber.routine = routine;
  fiber.argument = argument;
  asm volatile("stmxcsr (%0); fnstcw 4(%0)" : : "r"(stack_of(fiber)) : "memory");
  return fiber.context;
}

#else
bool can_run_fibers() { return false; }
Fiber* make_fiber(Address, std::size_t) { return nullptr; }
Context begin_fiber(Fiber&, void* (*)(void*), void*) { return {}; }
void switch_context(Context&, const Context&) {}
void call_on_stack(Context&, Address, void (*)()) {}
#endif

}  // namespace ctlpool::check
