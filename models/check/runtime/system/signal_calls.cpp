// SPDX-License-Identifier: MIT
// The program's handlers and masks are the model's, and never the kernel's.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "../calls/clocks.hpp"
#include "../execution/signals.hpp"
#include "../execution/trace.hpp"
#include "resident.hpp"

namespace ctlpool::check {
namespace {

constexpr SignalSet unblockable = set_of(SIGKILL) | set_of(SIGSTOP);

long call_sigaction(SystemCall& call) {
  const int signal = call.at<int>(0);
  const auto* const action = call.at<const SignalAction*>(1);
  if (signal < 1 || signal > last_signal ||
      (action != nullptr && (set_of(signal) & unblockable) != 0))
    return -EINVAL;
  const SignalAction old = action_of(signal);
  if (action != nullptr) {
    if (!scheduler.is_alone()) scheduler.step({.publishes = true});
    set_action(signal, *action);
  }
  if (call.at(2) != 0) *call.at<SignalAction*>(2) = old;
  return 0;
}

long call_sigprocmask(SystemCall& call) {
  const int how = call.at<int>(0);
  const auto* const set = call.at<const SignalSet*>(1);
  if (set != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
    return -EINVAL;
  const SignalSet old = self->blocked;
  SignalSet blocked = old;
  if (set != nullptr)
    blocked = how == SIG_BLOCK ? old | *set : how == SIG_UNBLOCK ? old & ~*set : *set;
  if (blocked != old) step_for_signals();
  self->blocked = blocked & ~unblockable;
  if (call.at(2) != 0) *call.at<SignalSet*>(2) = old;
  handle_signals();
  return 0;
}

long call_sigpending(SystemCall& call) {
  scheduler.step({.finds = pending_for(*self)});
  scheduler.note_reading(self->ending);
  self->history = mix(self->history, *call.at<SignalSet*>(0) = pending_for(*self));
  return 0;
}

/// Handlers run on the thread's own stack.
long call_sigaltstack(SystemCall& call) {
  if (call.at(1) != 0)
    *call.at<stack_t*>(1) = {.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  return 0;
}

long suspend(const SignalSet* mask) {
  step_for_signals();
  const SignalSet blocked = std::exchange(self->blocked, mask != nullptr ? *mask : self->blocked);
  record(Role::sleep, "waits for a signal");
  Wait wait{
      .what = "waits for a signal", .on_signal = OnSignal::fails, .is_cancellation_point = true};
  scheduler.await({}, wait, [] { return false; });
  self->blocked = blocked;
  return -EINTR;
}
long call_sigsuspend(SystemCall& call) { return suspend(call.at<const SignalSet*>(0)); }
[[maybe_unused]] long call_pause(SystemCall& /*call*/) { return suspend(nullptr); }

long call_sigtimedwait(SystemCall& call) {
  Thread& thread = *self;
  const SignalSet set = *call.at<const SignalSet*>(0);
  Wait wait{.what = "waits for a signal",
            .deadline = deadline_in(call.at<const timespec*>(2)),
            .on_signal = OnSignal::fails,
            .is_cancellation_point = true};
  if (wait.deadline == invalid_time) return -EINVAL;
  scheduler.step({});
  scheduler.note_reading(thread.ending);
  const SignalSet blocked = std::exchange(thread.blocked, thread.blocked | set);
  thread.accepted = set;
  const Wake wake = scheduler.await({.preemptible = false}, wait,
                                    [&] { return (pending_for(thread) & set) != 0; });
  thread.accepted = 0;
  thread.blocked = blocked;
  if (wake != Wake::met) return wake == Wake::interrupted ? -EINTR : -EAGAIN;
  const Signal signal = take_signal(set);
  record(Role::notable, "takes signal", {.value = signal.number});
  if (call.at(1) != 0) *call.at<siginfo_t*>(1) = information_on(signal);
  return signal.number;
}

/// To the process if `thread_id` is 0.
long send(const SystemCall& call, pid_t process, pid_t thread_id, Signal signal) {
  if (process != getpid()) {
    if (process <= 0 || scheduler.live_threads().size() != 1)
      refuse(call, "it follows one process");
    require_own_process();
    return call.make();
  }
  if (signal.number < 0 || signal.number > last_signal) return -EINVAL;
  if (thread_id != self->system_id && !scheduler.is_alone()) scheduler.step({.publishes = true});
  const auto& threads = scheduler.live_threads();
  Thread* const* const target =
      std::find_if(threads.begin(), threads.end(),
                   [=](const Thread* one) { return one->system_id == thread_id; });
  if (thread_id != 0 && target == threads.end()) return -ESRCH;
  if (signal.number != 0) send_signal(thread_id != 0 ? *target : nullptr, signal);
  handle_signals();
  return 0;
}
long call_kill(SystemCall& call) {
  return send(call, call.at<pid_t>(0), 0, {call.at<int>(1), SI_USER, {}});
}
long call_tkill(SystemCall& call) {
  return send(call, getpid(), call.at<pid_t>(0), {call.at<int>(1), SI_TKILL, {}});
}
long call_tgkill(SystemCall& call) {
  return send(call, call.at<pid_t>(0), call.at<pid_t>(1), {call.at<int>(2), SI_TKILL, {}});
}
long call_sigqueueinfo(SystemCall& call) {
  return send(call, call.at<pid_t>(0), 0,
              {call.at<int>(1), SI_QUEUE, call.at<const siginfo_t*>(2)->si_value});
}

constexpr std::array signal_table{
    MODELLED(rt_sigaction, call_sigaction, nothing),
    MODELLED(rt_sigprocmask, call_sigprocmask, nothing),
    MODELLED(rt_sigpending, call_sigpending, nothing),
    MODELLED(rt_sigsuspend, call_sigsuspend, nothing),
    MODELLED(rt_sigtimedwait, call_sigtimedwait, nothing),
    MODELLED(rt_sigqueueinfo, call_sigqueueinfo, nothing),
    MODELLED(sigaltstack, call_sigaltstack, nothing),
    MODELLED(kill, call_kill, nothing),
    MODELLED(tkill, call_tkill, nothing),
    MODELLED(tgkill, call_tgkill, nothing),
#ifdef __x86_64__
    MODELLED(pause, call_pause, nothing),
#endif
};

}  // namespace

constinit const std::span<const Modelled> signal_calls = signal_table;

}  // namespace ctlpool::check
