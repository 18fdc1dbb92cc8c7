// SPDX-License-Identifier: MIT
// The start and the end of the checked process.
#pragma once

#include <csignal>

namespace ctlpool::check {

/// The launcher sends it to a thread that has stalled, which then says where it is.
inline constexpr int stall_signal = SIGPWR;

/// Once, in the process from which executions are forked.
void prepare_process();

/// For a pthread_create outside an execution. It returns only to the supervisor.
void before_unchecked_thread();
void before_first_thread();
/// In a process that the program has forked.
void become_child();
/// The program's last step, as it leaves with no clean-up.
void end_abruptly(int status);
/// Lets the running thread report even an overflow of its stack.
void prepare_thread_for_crash();

}  // namespace ctlpool::check
