// SPDX-License-Identifier: MIT
// Control.tla in C++: shut down, evict, resize, prestart, await.
#pragma once

#include <algorithm>
#include <array>

#include "move.hpp"

namespace ctlpool::spec::control {

// Shutting down.

inline Phase target(Why why) { return why == Why::stop ? Phase::stop : Phase::shutdown; }

inline Todo advance(Why why, Ctl ctl) {
  return when(ctl.state < target(why), {.at = At::advance_cas, .why = why, .seen = ctl});
}

inline Outcome begin_shutdown(const Move& m, Why why) {
  m.then({advance(why, m.pool.ctl),
          {At::close_queue},
          {At::wake_all},
          m.offer_all(),
          when(why == Why::stop, {.at = At::evict, .why = why}),
          {At::terminate_read}});
  return m.word();
}

inline Outcome shutdown_read(const Move& m) { return begin_shutdown(m, Why::shutdown); }
inline Outcome stop_read(const Move& m) { return begin_shutdown(m, Why::stop); }

inline Outcome advance_cas(const Move& m) {
  if (m.pool.ctl == m.now.seen) m.pool.ctl.state = target(m.now.why);
  m.then({advance(m.now.why, m.pool.ctl)});
  return m.word();
}

inline Outcome close_queue(const Move& m) {
  m.pool.closed = true;
  return 0;
}

inline Outcome wake_all(const Move& m) {
  const auto sleepers = m.pool.sleepers;
  for (const Small sleeper : sleepers) m.wake(sleeper);
  return m.idle();
}

/// For shutdown_now, after a failed start, or as a call of its own for discard-oldest.
inline Outcome evict(const Move& m) {
  if (!m.has_work()) return false;
  Fate& fate = m.pool.fate[m.dequeue()];
  if (m.now.why == Why::stop) {
    fate = Fate::handed_back;
    m.then({m.now});
  } else if (m.now.why == Why::abandon) {
    fate = Fate::cancelled;
    m.then({{At::abandon_read_word}});
  } else {
    fate = Fate::discarded;
    m.then({{At::terminate_read}});
  }
  m.then({m.offer_slot()});
  return true;
}

inline Outcome await_returns(const Move& m) {
  const auto has_ended = [](const Thread& worker) { return worker.plan.empty(); };
  const auto* workers = m.pool.threads.begin() + m.constants.clients;
  if (m.pool.ctl.state != Phase::terminated) return disabled;
  if (!std::all_of(workers, m.pool.threads.end(), has_ended)) return disabled;
  m.pool.awaited = true;
  return 0;
}

// Resizing.

/// The choice is the new limits. Sleepers must be woken if these are tighter, and may be anyway:
/// the keep-alive, which the spec does not keep, may have changed.
inline Outcome set_limits(const Move& m) {
  const Limits old = m.pool.limits;
  const Limits next = Limits::from_bits(m.choice);
  if (next.max < next.core_or_one()) return disabled;
  m.pool.limits = next;
  if (next.core < old.core || next.max < old.max || (next.core_timeout && !old.core_timeout)) {
    m.then({{.at = At::wake_all, .locked = true}, m.offer_all(), {At::resize_count_queue}});
  } else {
    m.then({{At::wake_or_count}});
  }
  return m.limits();
}

inline Outcome wake_anyway(const Move& m) {
  m.then({m.offer_all(), {At::resize_count_queue}});
  return wake_all(m);
}

/// The choice is the count, which may be too high but never too low.
inline Outcome resize_count_queue(const Move& m) {
  if (m.choice < m.pool.queue.size() || m.choice > m.constants.capacity) return disabled;
  m.then(
      {when(m.choice > 0, {.at = At::resize_read_word, .rounds = static_cast<Small>(m.choice)})});
  return m.choice;
}

/// Where submitters may block, RoomOfferAll comes first.
inline Outcome count_at_once(const Move& m) {
  return m.constants.may_block ? disabled : resize_count_queue(m);
}

inline Outcome resize_read_word(const Move& m) {
  const auto rounds = static_cast<Small>(m.now.rounds - 1);
  m.then({{.at = At::short_read_limits, .why = Why::queue, .seen = m.pool.ctl, .rounds = rounds}});
  return m.word();
}

inline Outcome prestart_read_limits(const Move& m) {
  m.then({{.at = At::reserve_read, .why = Why::prestart, .bound = m.pool.limits.core}});
  return m.limits();
}

inline constexpr std::array rules{
    Rule{At::nothing, "ShutdownRead", shutdown_read},
    Rule{At::nothing, "StopRead", stop_read},
    Rule{At::nothing, "Evict", evict},
    Rule{At::nothing, "AwaitReturns", await_returns, Needs::mutex},
    Rule{At::nothing, "SetLimits", set_limits, Needs::mutex},
    Rule{At::nothing, "PrestartReadLimits", prestart_read_limits},
    Rule{At::advance_cas, "AdvanceCas", advance_cas},
    Rule{At::close_queue, "CloseQueue", close_queue},
    Rule{At::wake_all, "WakeAll", wake_all, Needs::mutex},
    Rule{At::evict, "Evict", evict},
    Rule{At::wake_or_count, "ResizeCountQueue", count_at_once},
    Rule{At::wake_or_count, "WakeAll", wake_anyway, Needs::mutex},
    Rule{At::resize_count_queue, "ResizeCountQueue", resize_count_queue},
    Rule{At::resize_read_word, "ResizeReadWord", resize_read_word},
};

}  // namespace ctlpool::spec::control
