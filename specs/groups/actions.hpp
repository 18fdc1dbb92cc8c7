// SPDX-License-Identifier: MIT
// The actions of Groups.tla.
#pragma once

#include <array>
#include <utility>

#include "twin.hpp"

namespace ctlpool::spec::groups {

inline Stage& chosen(const Move& m) { return m.state.tasks[m.choice.task - 1U]; }

// Tasks. Counting one in or out reports whether it is the only one.

inline Outcome count(const Move& m, Stage stage) {
  if (m.state.begun == m.constants.tasks) return disabled;
  m.state.tasks[m.state.begun++] = stage;
  return ++m.state.count == 1;
}

inline Outcome post(const Move& m) { return count(m, Stage::posted); }
inline Outcome begin(const Move& m) { return count(m, Stage::taken); }

inline Outcome take(const Move& m) {
  if (chosen(m) == Stage::none) return disabled;
  if (chosen(m) != Stage::posted) return false;
  chosen(m) = Stage::taken;
  return true;
}

inline Outcome finish(const Move& m) {
  if (chosen(m) != Stage::taken) return disabled;
  chosen(m) = Stage::finished;
  return --m.state.count == 0;
}

inline Outcome cancel(const Move& m) {
  if (m.is_anyone_at(At::reset)) return disabled;
  return !std::exchange(m.state.cancelled, true);
}

inline Outcome fail(const Move& m) {
  if (m.state.thrown == m.constants.failures) return disabled;
  m.state.error = true;
  ++m.state.thrown;
  for (Thread& thread : m.state.threads) {
    if (thread.at == At::waiting && !thread.clear) thread.owed = true;
  }
  return cancel(m);
}

// A wait.

inline Outcome begin_wait(const Move& m) {
  m.me = {At::waiting, m.state.failures, false, m.state.begun, m.state.error};
  return m.state.failures;
}

inline Outcome read_count(const Move& m) {
  if (m.state.count == 0) m.me.clear = true;
  return m.state.count == 0;
}

inline Outcome end_wait(const Move& m) {
  if (m.choice.value == 0) {
    m.me = {};
    return false;
  }
  if (!m.me.clear) return disabled;
  m.me.at = At::read_cancelled;
  return true;
}

inline Outcome read_cancelled(const Move& m) {
  m.me.at = m.state.cancelled ? At::report : At::read_failures;
  return m.state.cancelled;
}

inline Outcome report(const Move& m) {
  if (m.is_anyone_at(At::reset)) return disabled;
  if (m.state.error) ++m.state.failures;
  m.me.at = At::reset;
  return std::exchange(m.state.error, false);
}

inline Outcome reset(const Move& m) {
  m.state.cancelled = false;
  m.me.at = At::read_failures;
  return 0;
}

inline Outcome read_failures(const Move& m) {
  return std::exchange(m.me, {}).before != m.state.failures;
}

inline constexpr auto all_rules = std::to_array<Twin::Rule>({
    {At::idle, "Post", post},
    {At::idle, "Begin", begin},
    {At::idle, "Take", take},
    {At::idle, "Finish", finish},
    {At::idle, "Cancel", cancel},
    {At::idle, "Fail", fail},
    {At::idle, "BeginWait", begin_wait},
    {At::waiting, "ReadCount", read_count},
    {At::waiting, "EndWait", end_wait},
    {At::read_cancelled, "ReadCancelled", read_cancelled},
    {At::report, "Report", report},
    {At::reset, "Reset", reset},
    {At::read_failures, "ReadFailures", read_failures},
});

}  // namespace ctlpool::spec::groups
