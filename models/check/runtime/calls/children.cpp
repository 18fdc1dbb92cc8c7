// SPDX-License-Identifier: MIT
// Other processes. They are not checked, so they may run only while the program has one thread.
#include <spawn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "../system/files.hpp"
#include "../system/resident.hpp"
#include "process.hpp"
#include "touches.hpp"

namespace ctlpool::check {
namespace {

enum class Child : std::uint8_t { is_awaited, runs_on };

void before_child(const char* call, Child child) {
  require_own_process();
  if (scheduler.live_threads().size() != 1)
    give_up("the checker cannot control %s() once there are threads: it follows one process", call);
  if (child == Child::runs_on && action_of(SIGCHLD).is_handled())
    give_up("the checker cannot control %s() with a handler of SIGCHLD", call);
  channel->result.has_made_files = true;
  note_gap("Another process ran, unchecked");
  if (child == Child::runs_on) share_files_with_child();
}

/// The child has the program's handlers and mask for real.
void leave_execution() {
  for (int signal = 1; signal <= last_signal; ++signal) {
    struct sigaction action {};
    action.sa_handler = action_of(signal).handler;
    action.sa_flags = static_cast<int>(action_of(signal).flags);
    if (signal != SIGILL) sigaction(signal, &action, nullptr);
  }
  sigset_t blocked{};
  std::memcpy(&blocked, &self->blocked, sizeof self->blocked);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  become_child();
}

pid_t fork_child(void* pc) {
  const Entry entry(pc);
  if (entry) before_child("fork", Child::runs_on);
  const pid_t child = REAL(fork)();
  if (entry && child == 0) leave_execution();
  return child;
}

}  // namespace

REPLACE(pid_t, fork, void) { return fork_child(CALLER); }
REPLACE(pid_t, vfork, void) { return fork_child(CALLER); }

#define RUNS_A_CHILD(name, child)                                                     \
  REPLACE(Register, name, Register a, Register b, Register c, Register d, Register e, \
          Register f) {                                                               \
    ENTER_OR_FORWARD(name, a, b, c, d, e, f);                                         \
    before_child(#name, child);                                                       \
    const WaitForChild patience;                                                      \
    return REAL_AS(decltype(replaced_##name), #name)(a, b, c, d, e, f);               \
  }
RUNS_A_CHILD(system, Child::is_awaited)
RUNS_A_CHILD(popen, Child::runs_on)
RUNS_A_CHILD(posix_spawn, Child::runs_on)
RUNS_A_CHILD(posix_spawnp, Child::runs_on)

BEFORE(sem_open, give_up("the checker cannot control sem_open(): it follows one process"))

}  // namespace ctlpool::check
