// SPDX-License-Identifier: MIT
// The start and the end of the checked process.
#pragma once

#include <csignal>

namespace ctlpool::check {

/// The launcher sends it to a thread that has stalled, which then says where it is.
inline constexpr int stall_signal = SIGPWR;

[[nodiscard]] bool is_supervising();
[[noreturn]] void refuse_early_thread();
/// Lets the running thread report even an overflow of its stack.
void prepare_thread_for_crash();

}  // namespace ctlpool::check
