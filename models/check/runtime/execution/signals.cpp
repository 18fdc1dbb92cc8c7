// SPDX-License-Identifier: MIT
#include "signals.hpp"

#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "trace.hpp"

namespace ctlpool::check {
namespace {

constinit std::array<SignalAction, last_signal + 1> actions{};
constinit SignalSet handled_signals = 0;
constinit List<Signal> pending_for_process;
constinit VectorClock before_signals;
constinit Cause signalling{.bit = std::uint64_t{1} << 62};

constexpr SignalSet harmless =
    set_of(SIGCHLD) | set_of(SIGURG) | set_of(SIGWINCH) | set_of(SIGCONT);
/// No other process sends these at a time of its own.
constexpr SignalSet synchronous = set_of(SIGSEGV) | set_of(SIGBUS) | set_of(SIGFPE) |
                                  set_of(SIGILL) | set_of(SIGABRT) | set_of(SIGTRAP) |
                                  set_of(SIGSYS) | set_of(SIGPIPE);

SignalSet set_in(const List<Signal>& signals) {
  SignalSet set = 0;
  for (const Signal& signal : signals) set |= set_of(signal.number);
  return set;
}

bool is_ignored(int signal) {
  const auto handler = action_of(signal).handler;
  return handler == SIG_IGN || (handler == SIG_DFL && (set_of(signal) & harmless) != 0);
}

bool would_take(const Thread& thread, int signal) {
  return ((~thread.blocked | thread.accepted) & set_of(signal)) != 0;
}

/// Any thread that does not block it may get it; but if the sender is the only one, it does.
Thread* pick_receiver(int signal) {
  const auto& threads = scheduler.live_threads();
  const auto takes = [=](const Thread* thread) { return would_take(*thread, signal); };
  const auto count = static_cast<unsigned>(std::count_if(threads.begin(), threads.end(), takes));
  unsigned skipped = scheduler.choose(count);
  for (Thread* const thread : threads) {
    if (takes(thread) && skipped-- == 0) return thread;
  }
  return nullptr;
}

void make_pending(Thread* target, Signal signal) {
  constexpr int first_queued = 32;
  List<Signal>& pending = target != nullptr ? target->pending : pending_for_process;
  const bool is_dropped = target != nullptr && is_ignored(signal.number) &&
                          ((target->blocked | target->accepted) & set_of(signal.number)) == 0;
  const bool merges =
      signal.number < first_queued && (set_in(pending) & set_of(signal.number)) != 0;
  if (!is_dropped && !merges) pending.push_back(signal);
}

/// Any step of the receiver may now go differently.
void disturb_others() {
  self->release(before_signals);
  scheduler.modify(signalling);
  scheduler.conflict_with_everything();
  scheduler.note_blocking_others();
}

void call_handler(const Signal& signal) {
  const SignalAction action = action_of(signal.number);
  if (action.handler == SIG_DFL) {
    add_failure(signal.number == SIGABRT ? "aborts" : "is ended by a signal");
    if (signal.number == SIGABRT) found_bug("NoCrash", "the program aborted");
    found_bug("NoCrash", "the program crashed: %s", sigdescr_np(signal.number));
  }
  record(Role::notable, "handles signal", {.value = signal.number});
  if ((action.flags & SA_RESETHAND) != 0) set_action(signal.number, {});
  Thread& thread = *self;
  const SignalSet blocked = thread.blocked;
  const Address pc = thread.pc;
  thread.blocked |= action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : set_of(signal.number));
  siginfo_t information = information_on(signal);
  ucontext_t context{};
  *thread.in_program = true;
  reinterpret_cast<void (*)(int, siginfo_t*, void*)>(reinterpret_cast<void*>(action.handler))(
      signal.number, &information, &context);
  *thread.in_program = false;
  thread.blocked = blocked;
  thread.pc = pc;
}

bool is_due_to_cancel(const Thread& thread, bool at_point) {
  return thread.is_cancelled && thread.may_be_cancelled && (at_point || thread.cancels_at_once);
}

}  // namespace

const SignalAction& action_of(int signal) { return actions[static_cast<unsigned>(signal)]; }

void set_action(int signal, const SignalAction& action) {
  actions[static_cast<unsigned>(signal)] = action;
  handled_signals =
      (handled_signals & ~set_of(signal)) | (action.is_handled() ? set_of(signal) : 0);
  if (scheduler.is_alone()) return;
  scheduler.modify(signalling);
}

void step_for_signals() {
  if ((handled_signals & ~synchronous) == 0 || scheduler.live_threads().size() == 1 || is_in_graph)
    return;
  scheduler.step({});
  scheduler.depend_on(signalling);
}

void send_signal(Thread* target, Signal signal) {
  if (target == nullptr) target = pick_receiver(signal.number);
  if (target != self) {
    record(Role::notable, "sends signal", {.value = signal.number});
    disturb_others();
  }
  make_pending(target, signal);
}

bool is_timer_heard(int signal) {
  const auto& threads = scheduler.live_threads();
  if (std::any_of(threads.begin(), threads.end(),
                  [=](const Thread* one) { return (pending_for(*one) & set_of(signal)) != 0; })) {
    return false;
  }
  return action_of(signal).is_handled() ||
         std::any_of(threads.begin(), threads.end(),
                     [=](const Thread* one) { return (one->blocked & set_of(signal)) != 0; });
}

// It may ring while the next thread is being picked, where no other choice can be made.
void send_timer_signal(Signal signal) {
  if (!is_timer_heard(signal.number)) return;
  const auto& threads = scheduler.live_threads();
  Thread* const* const first = std::find_if(threads.begin(), threads.end(), [&](const Thread* one) {
    return would_take(*one, signal.number);
  });
  scheduler.conflict_with_everything();
  make_pending(first != threads.end() ? *first : nullptr, signal);
}

SignalSet pending_for(const Thread& thread) {
  return set_in(thread.pending) | set_in(pending_for_process);
}

Signal take_signal(SignalSet set) {
  List<Signal>& pending = (set_in(self->pending) & set) != 0 ? self->pending : pending_for_process;
  const int lowest = std::countr_zero(set_in(pending) & set) + 1;
  Signal* const found = std::find_if(pending.begin(), pending.end(),
                                     [=](const Signal& one) { return one.number == lowest; });
  const Signal signal = *found;
  pending.erase(found);
  self->acquire(before_signals);
  self->history = mix(self->history, static_cast<unsigned>(lowest));
  scheduler.modify(signalling);
  return signal;
}

siginfo_t information_on(const Signal& signal) {
  siginfo_t information{};
  information.si_signo = signal.number;
  information.si_code = signal.code;
  information.si_pid = getpid();
  information.si_uid = getuid();
  information.si_value = signal.value;
  return information;
}

Handled handle_signals() {
  Thread& thread = *self;
  if (is_due_to_cancel(thread, false)) act_if_cancelled();
  Handled handled = Handled::none;
  while ((pending_for(thread) & ~thread.blocked) != 0) {
    const Signal signal = take_signal(~thread.blocked);
    if (is_ignored(signal.number)) continue;
    const bool restarts = (action_of(signal.number).flags & SA_RESTART) != 0;
    handled = std::max(handled, restarts ? Handled::restarting : Handled::interrupting);
    call_handler(signal);
  }
  return handled;
}

bool may_get_eintr(OnSignal call) {
  if (call != OnSignal::fails && call != OnSignal::fails_unless_restarted) return false;
  for (int signal = 1; signal <= last_signal; ++signal) {
    if ((handled_signals & ~synchronous & ~self->blocked & set_of(signal)) == 0) continue;
    if (call == OnSignal::fails || (action_of(signal).flags & SA_RESTART) == 0) return true;
  }
  return false;
}

bool is_interrupted(const Thread& thread, const Wait& wait) {
  if (wait.on_signal == OnSignal::is_put_off) return false;
  return (pending_for(thread) & ~thread.blocked) != 0 ||
         is_due_to_cancel(thread, wait.is_cancellation_point);
}

void cancel_thread(Thread& thread) {
  record(Role::notable, "cancels", {.other = thread.id});
  disturb_others();
  thread.is_cancelled = true;
}

void act_if_cancelled() {
  Thread& thread = *self;
  if (!is_due_to_cancel(thread, true)) return;
  thread.may_be_cancelled = false;
  thread.returned = PTHREAD_CANCELED;
  thread.acquire(before_signals);
  scheduler.depend_on(signalling);
  record(Role::notable, "is cancelled");
  *thread.in_program = true;
  REAL(pthread_exit)(PTHREAD_CANCELED);
}

}  // namespace ctlpool::check
