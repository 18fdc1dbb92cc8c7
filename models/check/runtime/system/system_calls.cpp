// SPDX-License-Identifier: MIT
#include "system_calls.hpp"

#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>

#include "../calls/clocks.hpp"
#include "../calls/notifications.hpp"
#include "../calls/process.hpp"
#include "../calls/replace.hpp"
#include "../execution/atomics.hpp"
#include "../execution/code.hpp"
#include "../execution/trace.hpp"
#include "files.hpp"
#include "resident.hpp"

namespace ctlpool::check {
namespace {

constexpr int set_dispatch = 59;  // PR_SET_SYSCALL_USER_DISPATCH, which older headers lack

constinit std::array<const Modelled*, 512> by_number{};
constinit Address signal_return = 0;
constinit bool is_intercepting = false;

long as_it_is(SystemCall& call) { return call.make(); }

long of_another_process(SystemCall& call) { refuse(call, "it follows one process"); }
long from_outside(SystemCall& call) {
  refuse(call, "it does not see what comes from outside, or when");
}

long wait_for_child(SystemCall& call) {
  if (scheduler.live_threads().size() != 1) of_another_process(call);
  const WaitForChild patience;
  return call.make();
}

long end_process(SystemCall& call) {
  end_abruptly(call.at<int>(0));
  return call.make();
}

long draw_entropy(SystemCall& call) {
  // glibc draws for its own ends, such as the name of a temporary file.
  if (author_of(self->pc) != Author::c_library) note_entropy("getrandom()");
  return call.make();
}

/// Every other thread has a fence wherever it is, as if it had been interrupted there.
long barrier_for_all(SystemCall& call) {
  const int command = call.at<int>(0);
  const long result = call.make();
  if (result != 0 ||
      (command != MEMBARRIER_CMD_GLOBAL && command != MEMBARRIER_CMD_GLOBAL_EXPEDITED &&
       command != MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    return result;
  }
  full_fence();
  for (Thread* const other : scheduler.threads()) {
    if (other == self) continue;
    other->release(self->clock);
    self->history = mix(self->history, other->history);
  }
  for (Thread* const other : scheduler.live_threads()) {
    if (other != self) self->release(other->clock);
  }
  scheduler.conflict_with_everything();
  record(Role::notable, "calls membarrier");
  return 0;
}

long call_futex(SystemCall& call) {
  return futex(call.at<const int*>(0), call.at<int>(1), call.at<int>(2),
               call.at<const timespec*>(3), call.at<unsigned>(5));
}
long call_nanosleep(SystemCall& call) {
  return -sleep_on(CLOCK_MONOTONIC, 0, call.at<const timespec*>(0), call.at<timespec*>(1));
}
long call_clock_nanosleep(SystemCall& call) {
  return -sleep_on(call.at<clockid_t>(0), call.at<int>(1), call.at<const timespec*>(2),
                   call.at<timespec*>(3));
}
long call_clock_gettime(SystemCall& call) {
  *call.at<timespec*>(1) = read_time(call.at<clockid_t>(0));
  return 0;
}
long call_gettid(SystemCall& /*call*/) { return self->system_id; }
long call_sched_yield(SystemCall& /*call*/) {
  scheduler.yield();
  return 0;
}

constexpr std::array other_calls{
    MODELLED(futex, call_futex, nothing),
    MODELLED(nanosleep, call_nanosleep, nothing),
    MODELLED(clock_nanosleep, call_clock_nanosleep, nothing),
    MODELLED(clock_gettime, call_clock_gettime, nothing),
    MODELLED(sched_yield, call_sched_yield, nothing),
    MODELLED(membarrier, barrier_for_all, system),
    MODELLED(getrandom, draw_entropy, nothing),
    MODELLED(exit_group, end_process, nothing),
    MODELLED(wait4, wait_for_child, system),
    MODELLED(waitid, wait_for_child, system),
    MODELLED(clone, of_another_process, system),
    MODELLED(execve, of_another_process, system),
    MODELLED(execveat, of_another_process, system),
    MODELLED(exit, of_another_process, system),
#ifdef SYS_clone3
    MODELLED(clone3, of_another_process, system),
#endif
    MODELLED(accept, from_outside, system),
    MODELLED(accept4, from_outside, system),
    MODELLED(signalfd4, from_outside, system),
    // No other thread can tell when these are made.
    MODELLED(brk, as_it_is, system),
    MODELLED(mmap, as_it_is, system),
    MODELLED(munmap, as_it_is, system),
    MODELLED(mremap, as_it_is, system),
    MODELLED(mprotect, as_it_is, system),
    MODELLED(madvise, as_it_is, system),
    MODELLED(mincore, as_it_is, nothing),
    MODELLED(mlock, as_it_is, system),
    MODELLED(munlock, as_it_is, system),
    MODELLED(msync, as_it_is, system),
    MODELLED(getpid, as_it_is, nothing),
    MODELLED(getppid, as_it_is, nothing),
    MODELLED(gettid, call_gettid, nothing),
    MODELLED(getuid, as_it_is, nothing),
    MODELLED(geteuid, as_it_is, nothing),
    MODELLED(getgid, as_it_is, nothing),
    MODELLED(getegid, as_it_is, nothing),
    MODELLED(getcpu, as_it_is, nothing),
    MODELLED(getrusage, as_it_is, nothing),
    MODELLED(getrlimit, as_it_is, nothing),
    MODELLED(prlimit64, as_it_is, system),
    MODELLED(getpriority, as_it_is, nothing),
    MODELLED(setpriority, as_it_is, system),
    MODELLED(uname, as_it_is, nothing),
    MODELLED(sysinfo, as_it_is, nothing),
    MODELLED(times, as_it_is, nothing),
    MODELLED(prctl, as_it_is, system),
    MODELLED(clock_getres, as_it_is, nothing),
    MODELLED(sched_getaffinity, as_it_is, nothing),
    MODELLED(sched_setaffinity, as_it_is, system),
    MODELLED(sched_getparam, as_it_is, nothing),
    MODELLED(sched_setparam, as_it_is, system),
    MODELLED(sched_getscheduler, as_it_is, nothing),
    MODELLED(sched_setscheduler, as_it_is, system),
    MODELLED(sched_get_priority_max, as_it_is, nothing),
    MODELLED(sched_get_priority_min, as_it_is, nothing),
#ifdef __x86_64__
    MODELLED(fork, of_another_process, system),
    MODELLED(vfork, of_another_process, system),
    MODELLED(signalfd, from_outside, system),
#endif
};

const Modelled* model_of(const SystemCall& call) {
  const auto number = static_cast<std::size_t>(call.number);
  return number < by_number.size() ? by_number[number] : nullptr;
}

long perform(SystemCall call) {
  if (channel->result.ending != Result::Ending::none) return call.make();  // glibc's last flush
  require_undoable(call);
  if (author_of(self->pc) == Author::loader) return call.make();  // it holds locks that we need
  const int callers_errno = errno;
  const Modelled* const known = model_of(call);
  if (known == nullptr) note_gap("The checker does not model system call", call.number);
  const long result = known != nullptr ? known->model(call) : change_names(call);
  errno = callers_errno;
  return result;
}

#ifdef __x86_64__
void on_system_call(int /*signal*/, siginfo_t* information, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const Entry entry(reinterpret_cast<void*>(registers[REG_RIP]));
  registers[REG_RAX] = perform({information->si_syscall,
                                {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                                 registers[REG_R10], registers[REG_R8], registers[REG_R9]}});
}
#endif

}  // namespace

long SystemCall::make() const {
  const long result = REAL(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
                                    arguments[4], arguments[5]);
  return result == -1 ? -errno : result;
}

const char* name_of(const SystemCall& call) {
  return model_of(call) != nullptr ? model_of(call)->name : "a system call";
}

Reach reach_of(const SystemCall& call) {
  return model_of(call) != nullptr ? model_of(call)->reach : Reach::system;
}

void refuse(const SystemCall& call, const char* why) {
  give_up("the checker cannot control %s(): %s", name_of(call), why);
}

void prepare_for_system_calls() {
  for (const auto calls : {std::span<const Modelled>(other_calls), file_calls, readiness_calls,
                           signal_calls, timer_calls}) {
    for (const Modelled& call : calls) by_number[static_cast<std::size_t>(call.number)] = &call;
  }
#ifdef __x86_64__
  struct sigaction action {};
  action.sa_sigaction = on_system_call;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSYS, &action, nullptr);
  sigaction(SIGSYS, nullptr, &action);
  signal_return = reinterpret_cast<Address>(action.sa_restorer);
  // The model raises its own. A child would inherit SIG_IGN.
  std::signal(SIGPIPE, [](int) {});
#endif
}

// The one call that must pass is that by which a signal handler returns.
void intercept_system_calls() {
  constexpr unsigned long its_length = 16;
  is_intercepting = signal_return != 0 &&
                    prctl(set_dispatch, 1, signal_return, its_length, self->in_program) == 0;
  if (!is_intercepting) note_gap("System calls were not seen, which needs x86-64 and Linux 5.11");
}

bool sees_system_calls() { return is_intercepting; }

REPLACE(long, syscall, long number, long a, long b, long c, long d, long e, long f) {
  ENTER_OR_FORWARD(syscall, number, a, b, c, d, e, f);
  const long result = perform({number, {a, b, c, d, e, f}});
  return result < 0 && result > -4096 ? with_errno(static_cast<int>(-result)) : result;
}

}  // namespace ctlpool::check
