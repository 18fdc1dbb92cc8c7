// SPDX-License-Identifier: MIT
// Each instrumented file calls __tsan_init before its own constructors. The first such call becomes
// the supervisor, and returns only in the processes that it forks, one for each execution.
#include "process.hpp"

#include <alloca.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "../execution/scheduler.hpp"
#include "../execution/shadow.hpp"
#include "../execution/trace.hpp"
#include "../supervisor/supervisor.hpp"
#include "replace.hpp"
#include "threads.hpp"

extern "C" void* __libc_stack_end;

namespace ctlpool::check {
namespace {

using Main = int (*)(int, char**, char**);

constinit bool supervising = false;
constinit char** program_arguments = nullptr;
constinit Main programs_main = nullptr;

[[noreturn]] void refuse_program(const char* why) {
  dprintf(STDERR_FILENO, "ctlpool-check: cannot check this program: %s\n", why);
  _exit(2);
}

void on_crash(int signal) {
  if (self != nullptr) {
    self->in_runtime = true;
    add_failure(signal == SIGABRT ? "aborts" : "crashes");
    fflush_unlocked(stdout);
  }
  std::raise(signal);
}

void on_stall(int /*signal*/) {
  if (self != nullptr) self->in_runtime = true;
  give_up("it stalled");
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  sigaction(signal, &action, nullptr);
}

void begin_execution(Channel& shared) {
  channel = &shared;
  scheduler.begin();
  const Entry entry(nullptr);
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  self->stack_top = address_of(__libc_stack_end);
  self->stack_bottom = self->stack_top - std::min<rlim_t>(stack.rlim_cur, layout::gibibyte);
  watch_for_thread_end();
  learn_racy_sites();
  handle(stall_signal, on_stall);
  if (!tracing()) return;
  prepare_thread_for_crash();
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    handle(signal, on_crash);
}

/// The other threads may run before the destructors of statics, during them, and after them.
void step_to_exit(int status, void* pc) {
  const Entry entry(pc);
  if (!entry) return;
  scheduler.step({.publishes = true});
  record(Role::notable, "exits with", {.value = status});
  if (status != 0 && tracing()) add_failure("exits with", {.value = status});
}

[[gnu::destructor]] void finish_execution() {
  if (const Entry entry{nullptr}) scheduler.finish();
}

int run_main(int count, char** arguments, char** environment) {
  if (channel == nullptr)
    refuse_program(
        "none of it was compiled with -fsanitize=thread, or it is linked with that flag too");
  // The environment's size moves the stack, and libraries hash the low bits of addresses.
  void* volatile padding = alloca(address_of(__builtin_frame_address(0)) % 4096);
  (void)padding;
  const int status = programs_main(count, arguments, environment);
  step_to_exit(status, nullptr);
  return status;
}

[[gnu::constructor]] void note_arguments(int /*count*/, char** arguments) {
  program_arguments = arguments;
}

}  // namespace

bool is_supervising() { return supervising; }

void refuse_early_thread() {
  refuse_program(
      "pthread_create() is called before any instrumented code has run, as by a library's "
      "constructor");
}

void prepare_thread_for_crash() {
  constexpr std::size_t size = std::size_t{128} * 1024;
  if (!tracing()) return;
  const stack_t stack{.ss_sp = arena_bytes(size), .ss_flags = 0, .ss_size = size};
  sigaltstack(&stack, nullptr);
}

REPLACE(void, __tsan_init, void) {
  if (!std::exchange(supervising, true)) begin_execution(supervise(program_arguments));
}

REPLACE(int, __libc_start_main, Main main, int count, char** arguments, void* init, void* fini,
        void* loader_fini, void* stack_end) {
  programs_main = main;
  return REAL_AS(decltype(replaced___libc_start_main), "__libc_start_main")(
      run_main, count, arguments, init, fini, loader_fini, stack_end);
}

REPLACE(void, exit, int status) {
  step_to_exit(status, CALLER);
  REAL(exit)(status);
}

#define ABRUPT_EXIT(name)           \
  REPLACE(void, name, int status) { \
    step_to_exit(status, CALLER);   \
    finish_execution();             \
    REAL(name)(status);             \
  }
ABRUPT_EXIT(_exit)
ABRUPT_EXIT(_Exit)
ABRUPT_EXIT(quick_exit)

REPLACE(void, __assert_fail, const char* assertion, const char* file, unsigned line,
        const char* function) {
  ENTER_OR_FORWARD(__assert_fail, assertion, file, line, function);
  add_failure("reaches the assertion");
  found_bug("AssertionsHold", "assertion failed: %s", assertion);
}

}  // namespace ctlpool::check
