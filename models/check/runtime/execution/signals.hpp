// SPDX-License-Identifier: MIT
// Signals and cancellation. No real signal is sent: a thread calls its handlers itself, before its
// next step or in the middle of its wait.
#pragma once

#include "scheduler.hpp"

namespace ctlpool::check {

/// As the kernel lays it out.
struct SignalAction {
  void (*handler)(int);
  unsigned long flags;
  void (*restorer)();
  SignalSet mask;

  [[nodiscard]] bool is_handled() const { return handler != SIG_DFL && handler != SIG_IGN; }
};

inline constexpr int last_signal = 64;
constexpr SignalSet set_of(int signal) { return SignalSet{1} << (signal - 1); }

[[nodiscard]] const SignalAction& action_of(int signal);
void set_action(int signal, const SignalAction& action);
/// A step, if there is a handler that could run just before the caller's next operation.
void step_for_signals();

/// To `target`, or if that is null to the process. It is no step of its own.
void send_signal(Thread* target, Signal signal);
/// The same for a timer, which may have no handler if it only guards against a hang.
void send_timer_signal(Signal signal);
[[nodiscard]] bool is_timer_heard(int signal);
/// Those that wait for that thread, or for any.
[[nodiscard]] SignalSet pending_for(const Thread& thread);
/// Removes one of the running thread's that is in `set`.
[[nodiscard]] Signal take_signal(SignalSet set);
[[nodiscard]] siginfo_t information_on(const Signal& signal);

enum class Handled : std::uint8_t { none, restarting, interrupting };

/// Calls the handlers of all that the running thread has and does not block.
Handled handle_signals();
/// Whether --faults may end such a wait.
[[nodiscard]] bool may_get_eintr(OnSignal call);
[[nodiscard]] bool is_interrupted(const Thread& thread, const Wait& wait);

void cancel_thread(Thread& thread);
/// At a cancellation point.
void act_if_cancelled();

}  // namespace ctlpool::check
