// SPDX-License-Identifier: MIT
// Permits.tla in C++: taking a permit, starting its thread, giving it back, and terminating.
#pragma once

#include <array>

#include "move.hpp"

namespace ctlpool::spec::permits {

// The look at the queue that is owed after queueing a task, giving up a permit or raising a limit.

inline Outcome short_read_limits(const Move& m) {
  Todo next = moved_to(At::short_check_queue, m.now);
  next.bound = m.constants.threads_first ? m.pool.limits.max : m.pool.limits.core_or_one();
  m.then({when(m.now.seen.count < next.bound, next)});
  return m.limits();
}

inline Outcome short_check_queue(const Move& m) {
  m.then({when(m.has_work(), moved_to(At::reserve_read, m.now))});
  return m.has_work();
}

// Taking a permit. A lost CAS is a new read.

inline Outcome reserve_read(const Move& m) {
  const Ctl ctl = m.pool.ctl;
  if (!has_room(ctl.word(), m.now.bound)) return m.word();
  const bool may_drain = ctl.state == Phase::shutdown && m.now.why != Why::task;
  m.then({when(ctl.is_running(), moved_to(At::reserve_cas, m.now, ctl)),
          when(may_drain, moved_to(At::reserve_check_queue, m.now, ctl))});
  return m.word();
}

inline Outcome reserve_check_queue(const Move& m) {
  m.then({when(m.has_work(), moved_to(At::reserve_cas, m.now, m.now.seen))});
  return m.has_work();
}

inline Outcome reserve_cas(const Move& m) {
  if (m.pool.ctl != m.now.seen) return reserve_read(m);
  ++m.pool.ctl.count;
  ++m.me.permits;
  if (m.now.why == Why::stay) {
    m.instead({{At::worker_read_word}});
  } else {
    m.then({{.at = At::start_thread, .why = m.now.why, .rounds = m.now.rounds}});
  }
  return m.word();
}

// Turning it into a thread.

/// A task that gets a thread of its own may have been given other room, which is still free.
inline Outcome start_thread(const Move& m) {
  const bool brings_task = m.now.why == Why::task;
  Thread worker;
  prepend(worker, {{At::worker_begin},
                   when(brings_task, {.at = At::task_done, .task = m.offered()}),
                   {At::worker_read_word}});
  --m.me.permits;
  ++worker.permits;
  m.pool.threads.push_back(worker);
  if (brings_task) m.instead({m.offer_one(), m.accepted()});
  m.then({when(m.now.rounds > 0, {.at = At::resize_read_word, .rounds = m.now.rounds})});
  return m.pool.threads.size() - m.constants.clients;
}

inline Outcome start_fails(const Move& m) {
  if (m.pool.failures == m.constants.start_failures) return disabled;
  ++m.pool.failures;
  m.me.met = Met::failure;
  m.then({{.at = At::give_back, .why = m.now.why}});
  return 0;
}

/// Others may have queued tasks and counted on this permit. If it was for the queue already, there
/// is nothing more to try.
inline Outcome give_back(const Move& m) {
  --m.pool.ctl.count;
  --m.me.permits;
  const Todo look = m.now.why == Why::queue
                        ? Todo{At::abandon_read_word}
                        : Todo{.at = At::short_read_limits, .why = Why::queue, .seen = m.pool.ctl};
  m.then({when(!m.constants.jdk_rule, look),
          when(m.pool.ctl.count == 0, m.offer_all()),
          {At::terminate_read},
          when(m.now.why == Why::task, {At::failed_read_word})});
  return m.word();
}

inline Outcome abandon_read_word(const Move& m) {
  const bool is_hopeless = m.pool.ctl.count == 0 && m.pool.ctl.state < Phase::stop;
  m.then({when(is_hopeless, {.at = At::evict, .why = Why::abandon, .locked = true})});
  return m.word();
}

// Terminating.

inline Outcome try_to_tidy(const Move& m) {
  const Ctl ctl = m.pool.ctl;
  m.then({when(ctl == Ctl{Phase::shutdown, 0}, {.at = At::terminate_check_queue, .seen = ctl}),
          when(ctl == Ctl{Phase::stop, 0}, {.at = At::tidy_cas, .seen = ctl})});
  return m.word();
}

/// What may have ended the pool may also have left it idle.
inline Outcome terminate_read(const Move& m) {
  m.then({m.notify_idle()});
  return try_to_tidy(m);
}

inline Outcome terminate_check_queue(const Move& m) {
  const bool is_drained = m.pool.closed && !m.has_work();
  m.then({when(is_drained, moved_to(At::tidy_cas, m.now, m.now.seen))});
  return is_drained;
}

inline Outcome tidy_cas(const Move& m) {
  if (m.pool.ctl != m.now.seen) return try_to_tidy(m);
  m.pool.ctl.state = Phase::tidying;
  ++m.pool.hooks;
  m.then({{At::terminate}});
  return m.word();
}

inline Outcome terminate(const Move& m) {
  m.pool.ctl = {Phase::terminated, 0};
  return m.word();
}

inline constexpr std::array rules{
    Rule{At::short_read_limits, "ShortReadLimits", short_read_limits},
    Rule{At::short_check_queue, "ShortCheckQueue", short_check_queue},
    Rule{At::reserve_read, "ReserveRead", reserve_read},
    Rule{At::reserve_check_queue, "ReserveCheckQueue", reserve_check_queue},
    Rule{At::reserve_cas, "ReserveCas", reserve_cas},
    Rule{At::start_thread, "StartThread", start_thread, Needs::mutex},
    Rule{At::start_thread, "StartFails", start_fails},
    Rule{At::give_back, "GiveBack", give_back},
    Rule{At::abandon_read_word, "AbandonReadWord", abandon_read_word, Needs::mutex},
    Rule{At::terminate_read, "TerminateRead", terminate_read},
    Rule{At::terminate_check_queue, "TerminateCheckQueue", terminate_check_queue},
    Rule{At::tidy_cas, "TidyCas", tidy_cas},
    Rule{At::terminate, "Terminate", terminate},
};

}  // namespace ctlpool::spec::permits
