// SPDX-License-Identifier: MIT
// Each instrumented file calls __tsan_init before its own constructors. The first such call becomes
// the supervisor, and returns only in the processes that it forks, one for each execution.
#include "process.hpp"

#include <alloca.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "../execution/leaks.hpp"
#include "../execution/scheduler.hpp"
#include "../execution/shadow.hpp"
#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "../execution/unseen.hpp"
#include "../supervisor/supervisor.hpp"
#include "../system/files.hpp"
#include "../system/instructions.hpp"
#include "../system/resident.hpp"
#include "cpp_library.hpp"
#include "replace.hpp"
#include "threads.hpp"

extern "C" void* __libc_stack_end;

namespace ctlpool::check {
namespace {

using Main = int (*)(int, char**, char**);

enum class Stage : std::uint8_t { loading, supervising, running_natively };

constinit Stage stage = Stage::loading;
constinit Channel* parents_channel = nullptr;
constinit int exit_status = 0;
constinit bool main_has_returned = false;
constinit char** program_arguments = nullptr;
constinit Main programs_main = nullptr;

[[noreturn]] void refuse_program(const char* why) {
  dprintf(STDERR_FILENO, "ctlpool-check: cannot check this program: %s\n", why);
  _exit(2);
}

void on_fault(int signal, siginfo_t* information, void* context) {
  if (signal == SIGILL && emulate_instruction(context)) return;
  if (self != nullptr && signal == SIGSEGV) {
    const Entry entry(nullptr);
    if (enter_prebuilt_code(address_of(information->si_addr))) return;
  }
  if (self != nullptr && *self->in_program && action_of(signal).is_handled()) {
    const auto handler = action_of(signal).handler;
    if ((action_of(signal).flags & SA_RESETHAND) != 0) set_action(signal, {});
    return reinterpret_cast<void (*)(int, siginfo_t*, void*)>(reinterpret_cast<void*>(handler))(
        signal, information, context);
  }
  if (self != nullptr) *self->in_program = false;
  if (self != nullptr && tracing()) {
    add_failure(signal == SIGABRT ? "aborts" : "crashes");
    fflush_unlocked(stdout);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_stall(int /*signal*/, siginfo_t* /*information*/, void* /*context*/) {
  if (self != nullptr) *self->in_program = false;
  give_up("it stalled");
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  // The scheduler may have to run in the handler of an instruction.
  action.sa_flags = SA_SIGINFO | SA_NODEFER | (signal == SIGILL ? 0 : SA_ONSTACK);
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
  allow_sharing_of_standard_streams();
  prepare_thread_for_crash();
  intercept_system_calls();
}

/// The other threads may run before the destructors of statics, during them, and after them.
void step_to_exit(int status) {
  scheduler.left.faults = 0;
  exit_status = status;
  scheduler.step({.publishes = true});
  record(Role::notable, "exits with", {.value = status});
  if (status != 0 && tracing()) add_failure("exits with", {.value = status});
}

void finish() {
  // After main() its stack holds only stale pointers.
  self->paused_at = main_has_returned ? 0 : address_of(__builtin_frame_address(0));
  scheduler.finish();
  if (exit_status == 0) rest_and_go_back();
}

[[gnu::destructor]] void finish_execution() {
  if (const Entry entry{nullptr}) finish();
}

int run_main(int count, char** arguments, char** variables) {
  if (stage == Stage::loading)
    refuse_program(
        "none of it was compiled with -fsanitize=thread, or it is linked with that flag too");
  // The environment's size moves the stack, and libraries hash the low bits of addresses.
  void* volatile padding = alloca(address_of(__builtin_frame_address(0)) % 4096);
  (void)padding;
  if (channel != nullptr) scheduler.left.faults = channel->plan.rules.faults;
  const int status = programs_main(count, arguments, variables);
  if (const Entry entry{nullptr}) step_to_exit(status);
  main_has_returned = true;
  return status;
}

[[gnu::constructor]] void note_arguments(int /*count*/, char** arguments) {
  program_arguments = arguments;
}

}  // namespace

void before_unchecked_thread() {
  if (parents_channel != nullptr) {
    parents_channel->result.child_has_threads = true;
    REAL(_exit)(2);
  }
  if (stage == Stage::running_natively) restart_as_threaded(program_arguments);
  if (stage != Stage::loading) return;
  refuse_program(
      "pthread_create() is called before any instrumented code has run, as by a library's "
      "constructor");
}

void before_first_thread() {
  if (channel->plan.is_live) capture_output();
}

void become_child() {
  parents_channel = std::exchange(channel, nullptr);
  self = nullptr;
}

void end_abruptly(int status) {
  step_to_exit(status);
  finish();
}

void prepare_process() {
  handle(stall_signal, on_stall);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) handle(signal, on_fault);
  prepare_for_system_calls();
}

void prepare_thread_for_crash() {
  constexpr std::size_t size = std::size_t{128} * 1024;
  if (!tracing()) return;
  const stack_t stack{.ss_sp = arena_bytes(size), .ss_flags = 0, .ss_size = size};
  sigaltstack(&stack, nullptr);
}

REPLACE(void, __tsan_init, void) {
  if (stage != Stage::loading) return;
  stage = Stage::supervising;
  const Address heap_end = address_of(sbrk(0));
  note_early_heap(heap_end - mallinfo2().arena, heap_end);
  Channel* const shared = supervise(program_arguments);
  shared != nullptr ? begin_execution(*shared) : void(stage = Stage::running_natively);
}

REPLACE(int, __libc_start_main, Main main, int count, char** arguments, void* init, void* fini,
        void* loader_fini, void* stack_end) {
  programs_main = main;
  return REAL_AS(decltype(replaced___libc_start_main), "__libc_start_main")(
      run_main, count, arguments, init, fini, loader_fini, stack_end);
}

REPLACE(void, exit, int status) {
  if (const Entry entry{CALLER}) step_to_exit(status);
  REAL(exit)(status);
}

#define ABRUPT_EXIT(name)                                \
  REPLACE(void, name, int status) {                      \
    if (const Entry entry{CALLER}) end_abruptly(status); \
    REAL(name)(status);                                  \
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
