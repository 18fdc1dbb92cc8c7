// SPDX-License-Identifier: MIT
// Admission.tla in C++. A submitter plans its attempts in order, with Refuse last. The attempt that
// succeeds drops the rest.
#pragma once

#include <array>

#include "move.hpp"

namespace ctlpool::spec::admission {

enum Verdict : Small { accepted, full, closed };

inline Todo grow(Small bound) { return {.at = At::reserve_read, .why = Why::task, .bound = bound}; }

/// At the start of a call, the choice is the task.
inline Outcome admit_read_word(const Move& m) {
  const Small task = m.task_to_submit();
  const Why why = m.now.at == At::nothing    ? Why::none
                  : m.now.at == At::room_out ? Why::late
                                             : Why::room;
  m.pool.fate.at(task) = Fate::pending;
  m.then({when(m.pool.ctl.is_running(), {.at = At::admit_read_limits, .seen = m.pool.ctl}),
          {.at = At::refuse, .why = why, .task = task}});
  return m.word();
}

inline Outcome admit_read_limits(const Move& m) {
  const Limits limits = m.pool.limits;
  const Small count = m.now.seen.count;
  const Small bound = m.constants.threads_first ? limits.max : limits.core_or_one();
  const Todo start = count == 0 ? Todo{.at = At::admit_check_queue, .bound = bound}
                                : when(count < bound, grow(bound));
  const Todo offer{.at = At::offer, .bound = limits.max};
  if (m.constants.threads_first) {
    const bool may_overtake = limits.max > 1 || m.constants.capacity == 0;
    m.then({when(may_overtake, {At::admit_read_idle}), start, offer});
  } else {
    m.then({start, when(m.constants.hands_off(), {At::admit_read_idle}), offer});
  }
  return m.limits();
}

/// The first worker's task must not overtake one that is queued.
inline Outcome admit_check_queue(const Move& m) {
  m.then({when(!m.has_work(), grow(m.now.bound))});
  return m.has_work();
}

inline Outcome admit_read_idle(const Move& m) {
  m.then({when(!m.pool.sleepers.empty(), {At::claim_sleeper})});
  return m.idle();
}

inline Outcome claim_sleeper(const Move& m) {
  if (m.pool.sleepers.empty()) return disabled;
  rouse(m.pool.threads[m.pool.sleepers.back()],
        {{.at = At::task_done, .task = m.offered()}, {At::worker_read_word}});
  m.pool.sleepers.pop_back();
  m.instead({m.accepted()});
  return m.idle();
}

inline Outcome claim_nobody(const Move& m) {
  return m.pool.sleepers.empty() ? Outcome(0) : disabled;
}

/// The choice is the verdict: a queue that is both full and closed may say either. A lone worker is
/// never started past a full queue, whose tasks it would overtake.
inline Outcome offer(const Move& m) {
  const bool is_full = m.pool.queue.size() >= m.constants.capacity;
  if (m.choice == accepted && !is_full && !m.pool.closed) {
    m.pool.queue.push_back(m.offered());
    m.instead({{At::submit_read_idle}, {At::submit_read_word}, m.accepted()});
  } else if (m.choice == full && is_full) {
    m.me.met = Met::full;
    const bool may_grow = m.now.bound > 1 || m.constants.capacity == 0;
    m.then({when(may_grow, grow(m.now.bound)), {At::refuse_read_word}});
  } else if (m.choice != closed || !m.pool.closed) {
    return disabled;
  }
  return m.choice;
}

inline Outcome submit_read_idle(const Move& m) {
  m.then({when(m.needs_wake(), {At::wake_one})});
  return m.idle();
}

inline Outcome submit_read_word(const Move& m) {
  m.then({{.at = At::short_read_limits, .why = Why::queue, .seen = m.pool.ctl}});
  return m.word();
}

/// With no worker at all, the task must not be queued.
inline Outcome failed_read_word(const Move& m) {
  if (m.pool.ctl.count == 0) {
    m.instead({when(m.me.now().at == At::admit_read_idle, m.me.now()), m.me.plan[0]});
  }
  return m.word();
}

inline Outcome refuse_read_word(const Move& m) {
  Todo& refusal = m.me.plan[0];
  if (m.pool.ctl.is_running() && refusal.why == Why::room) refusal.why = Why::full;
  return m.word();
}

inline Outcome refuse(const Move& m) {
  const Why why = m.now.why;
  if (why == Why::none) {
    m.pool.fate[m.now.task] = Fate::refused;
  } else {
    const At next = why == Why::room   ? At::room_leave
                    : why == Why::full ? At::room_wait
                                       : At::room_out;
    m.me.met = Met::nothing;
    m.then({{.at = next, .task = m.now.task}});
  }
  return 0;
}

inline constexpr std::array rules{
    Rule{At::nothing, "AdmitReadWord", admit_read_word},
    Rule{At::admit_read_limits, "AdmitReadLimits", admit_read_limits},
    Rule{At::admit_check_queue, "AdmitCheckQueue", admit_check_queue},
    Rule{At::admit_read_idle, "AdmitReadIdle", admit_read_idle},
    Rule{At::claim_sleeper, "ClaimSleeper", claim_sleeper, Needs::mutex},
    Rule{At::claim_sleeper, "ClaimNobody", claim_nobody, Needs::mutex},
    Rule{At::offer, "Offer", offer},
    Rule{At::submit_read_idle, "SubmitReadIdle", submit_read_idle},
    Rule{At::submit_read_word, "SubmitReadWord", submit_read_word},
    Rule{At::failed_read_word, "FailedReadWord", failed_read_word},
    Rule{At::refuse_read_word, "RefuseReadWord", refuse_read_word},
    Rule{At::refuse, "Refuse", refuse},
};

}  // namespace ctlpool::spec::admission
