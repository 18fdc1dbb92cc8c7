// SPDX-License-Identifier: MIT
// What an execution tells the supervisor about its steps and its ending. Steps are only counted,
// unless the plan asks for a trace.
#pragma once

#include <cstdint>
#include <optional>

#include "thread.hpp"

namespace ctlpool::check {

using Role = Event::Role;

struct Detail {
  const volatile void* object = nullptr;
  unsigned other = nobody;
  std::optional<std::int64_t> value{};
};

[[nodiscard]] inline bool tracing() { return channel->plan.traces; }
/// Whether the trace is to have the next event.
[[nodiscard]] bool tracing_now();

/// The running thread's whole stack, through libraries too. It is slow.
[[nodiscard]] StackId unwound_stack();
/// Its instrumented functions only, or 0 if there is no trace.
[[nodiscard]] StackId quick_stack();

/// An event of the running thread, with no stack yet.
[[nodiscard]] Event describe(Role role, const char* action, const Detail& detail = {});
void record(Role role, const char* action, const Detail& detail = {});
void add_finding(const Event& event);
/// Marks the running thread's present line as the place of the failure.
void add_failure(const char* action, const Detail& detail = {});
void note_entropy(const char* call);
/// For the verdict, with the place where it first happened.
void note_gap(const char* what, std::int64_t number = -1);

[[noreturn]] void end_execution(Result::Ending ending);
[[noreturn, gnu::format(printf, 2, 3)]] void found_bug(const char* promise, const char* format,
                                                       ...);
/// Ends the execution as one that cannot be checked, at the running thread's present line.
[[noreturn, gnu::format(printf, 1, 2)]] void give_up(const char* format, ...);

}  // namespace ctlpool::check
