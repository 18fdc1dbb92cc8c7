// SPDX-License-Identifier: MIT
#include "faults.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "../twin/admission.hpp"
#include "../twin/pool.hpp"

namespace ctlpool::spec {
namespace {

Outcome rightly(const Move& m, std::string_view action) {
  return find_rule(m.now.at, action)->perform(m);
}

/// Takes the action, but leaves the steps at `at` out of the plan.
Outcome omitting(At at, const Move& m, std::string_view action) {
  const Outcome outcome = rightly(m, action);
  const auto plan = m.me.plan;
  m.me.plan.clear();
  for (const Todo& todo : plan) m.then({when(todo.at != at, todo)});
  return outcome;
}

/// Takes the action as though `part` of the state were `value`, and leaves that part as it was.
template <class T>
Outcome supposing(T& part, T value, const Move& m, std::string_view action) {
  const T truth = part;
  part = value;
  const Outcome outcome = rightly(m, action);
  part = truth;
  return outcome;
}

Outcome advance_overwrites(const Move& m) {
  m.pool.ctl.state = m.now.why == Why::stop ? Phase::stop : Phase::shutdown;
  return m.word();
}

Outcome permit_after_stop(const Move& m) {
  if (m.pool.ctl.state != Phase::stop) return rightly(m, "ReserveRead");
  m.then({when(m.pool.ctl.count < m.now.bound, moved_to(At::reserve_cas, m.now, m.pool.ctl))});
  return m.word();
}

Outcome count_not_lowered(const Move& m) {
  return supposing(m.pool.ctl, m.pool.ctl, m, "GiveBack");
}

Outcome count_not_raised(const Move& m) {
  return supposing(m.pool.ctl, m.pool.ctl, m, "ReserveCas");
}

Outcome permit_at_bound(const Move& m) {
  if (m.pool.ctl != Ctl{Phase::running, m.now.bound}) return rightly(m, "ReserveRead");
  m.then({moved_to(At::reserve_cas, m.now, m.pool.ctl)});
  return m.word();
}

Outcome core_expires(const Move& m) {
  return supposing(m.pool.limits.core_timeout, true, m, "RestReadWord");
}

Outcome queue_has_no_bound(const Move& m) {
  Constants roomy = m.constants;
  if (m.choice == admission::accepted) roomy.capacity = unbounded;
  return rightly({roomy, m.pool, m.self, m.me, m.now, m.choice}, "Offer");
}

Outcome sleepers_miss_a_shrink(const Move& m) { return omitting(At::wake_all, m, "SetLimits"); }

Outcome time_out_is_forgotten(const Move& m) {
  return supposing(m.me.timed_out, false, m, "TimeOut");
}

Outcome task_stays_queued(const Move& m) {
  return supposing(m.pool.queue, m.pool.queue, m, "Poll");
}

Outcome task_vanishes(const Move& m) { return supposing(m.pool.fate, m.pool.fate, m, "Evict"); }

Outcome shutdown_drops_queue(const Move& m) {
  while (m.has_work()) m.pool.fate[m.dequeue()] = Fate::cancelled;
  return rightly(m, "CloseQueue");
}

Outcome worker_drops_task(const Move& m) {
  m.pool.fate[m.now.task] = Fate::cancelled;
  return 0;
}

Outcome cancels_and_starts_no_thread(const Move& m) {
  if (m.now.why != Why::queue) return rightly(m, "ShortCheckQueue");
  m.then({when(m.has_work(), {At::abandon_read_word})});
  return m.has_work();
}

Outcome refuses_without_an_offer(const Move& m) {
  return omitting(At::offer, m, "AdmitReadLimits");
}

/// A shutdown that evicts just before its last step.
Outcome evicting(Why why, const Move& m) {
  const Outcome outcome = rightly(m, "ShutdownRead");
  const auto plan = m.me.plan;
  m.instead({{.at = At::evict, .why = why}, plan[0]});
  for (Small step = 1; step < plan.size(); ++step) m.then({plan[step]});
  return outcome;
}

Outcome shutdown_hands_back(const Move& m) { return evicting(Why::stop, m); }

Outcome shutdown_discards(const Move& m) { return evicting(Why::shutdown, m); }

Outcome evicted_counts_as_run(const Move& m) {
  const Outcome outcome = rightly(m, "Evict");
  std::ranges::replace(m.pool.fate, Fate::discarded, Fate::ran);
  return outcome;
}

Outcome claims_to_be_full(const Move& m) {
  if (m.choice != admission::full) return rightly(m, "Offer");
  m.me.met = Met::full;
  return m.choice;
}

Outcome claims_a_failure(const Move& m) {
  return supposing(m.pool.failures, m.pool.failures, m, "StartFails");
}

Outcome cancels_beside_a_worker(const Move& m) {
  return supposing(m.pool.ctl.count, Small{0}, m, "AbandonReadWord");
}

Outcome never_polls(const Move& m) {
  m.then({{At::rest_read_word}});
  return m.limits();
}

Outcome never_retires(const Move& m) {
  m.then({{.at = At::park, .locked = true, .seen = m.now.seen}});
  return m.has_work();
}

Outcome stop_keeps_queue(const Move& m) { return omitting(At::evict, m, "StopRead"); }

Outcome runs_after_the_end(const Move& m) {
  const Outcome outcome = rightly(m, "AdmitReadWord");
  if (m.pool.ctl.state == Phase::terminated) m.me.plan[0].at = At::task_done;
  return outcome;
}

Outcome first_task_overtakes(const Move& m) {
  return supposing(m.pool.queue, {}, m, "AdmitCheckQueue");
}

Outcome await_does_not_join(const Move& m) {
  m.pool.awaited = true;
  return m.pool.ctl.state == Phase::terminated ? Outcome(0) : disabled;
}

Outcome retires_without_looking(const Move& m) {
  return omitting(At::short_read_limits, m, "RetireCas");
}

Outcome no_relay(const Move& m) { return omitting(At::relay_check_queue, m, "StopSearch"); }

Outcome grows_only_to_core(const Move& m) {
  return supposing(m.pool.limits.max, m.pool.limits.core_or_one(), m, "ShortReadLimits");
}

Outcome hook_runs_again(const Move& m) {
  ++m.pool.hooks;
  return rightly(m, "Terminate");
}

Outcome last_worker_just_leaves(const Move& m) {
  return omitting(At::terminate_read, m, "RetireCas");
}

Outcome slot_not_offered(const Move& m) { return omitting(At::room_offer, m, "Poll"); }

Outcome sleeper_not_offered(const Move& m) { return omitting(At::room_offer, m, "ParkCheckQueue"); }

Outcome permit_not_offered(const Move& m) { return omitting(At::room_offer_all, m, "GiveBack"); }

Outcome shutdown_wakes_no_waiter(const Move& m) {
  return omitting(At::room_offer_all, m, "ShutdownRead");
}

Outcome change_wakes_no_waiter(const Move& m) {
  return omitting(At::room_wake_all, m, "RoomOfferAll");
}

Outcome turn_not_passed_on(const Move& m) {
  return m.now.task != 0 ? omitting(At::room_ticket, m, "RoomOffer") : rightly(m, "RoomOffer");
}

Outcome accepted_stays_listed(const Move& m) { return omitting(At::room_leave, m, "Offer"); }

Outcome idle_despite_queue(const Move& m) {
  const bool has_work = m.has_work();
  const Outcome outcome = supposing(m.pool.queue, {}, m, "IdleCheckQueue");
  if (has_work) m.pool.idle.was_idle = false;
  return outcome;
}

Outcome idle_despite_worker(const Move& m) {
  return supposing(m.pool.ctl.count, m.pool.sleepers.size(), m, "IdleReadWord");
}

Outcome parks_unannounced(const Move& m) { return omitting(At::notify, m, "ParkCheckQueue"); }

Outcome leaves_unannounced(const Move& m) { return omitting(At::notify, m, "TerminateRead"); }

constexpr std::array faults{
    Fault{"advance_overwrites", "AdvanceCas", advance_overwrites},
    Fault{"permit_after_stop", "ReserveRead", permit_after_stop},
    Fault{"count_not_lowered", "GiveBack", count_not_lowered},
    Fault{"count_not_raised", "ReserveCas", count_not_raised},
    Fault{"permit_at_bound", "ReserveRead", permit_at_bound},
    Fault{"core_expires", "RestReadWord", core_expires},
    Fault{"queue_has_no_bound", "Offer", queue_has_no_bound},
    Fault{"sleepers_miss_a_shrink", "SetLimits", sleepers_miss_a_shrink},
    Fault{"time_out_is_forgotten", "TimeOut", time_out_is_forgotten},
    Fault{"task_stays_queued", "Poll", task_stays_queued},
    Fault{"task_vanishes", "Evict", task_vanishes},
    Fault{"shutdown_drops_queue", "CloseQueue", shutdown_drops_queue},
    Fault{"worker_drops_task", "TaskDone", worker_drops_task},
    Fault{"cancels_and_starts_no_thread", "ShortCheckQueue", cancels_and_starts_no_thread},
    Fault{"refuses_without_an_offer", "AdmitReadLimits", refuses_without_an_offer},
    Fault{"shutdown_hands_back", "ShutdownRead", shutdown_hands_back},
    Fault{"shutdown_discards", "ShutdownRead", shutdown_discards},
    Fault{"evicted_counts_as_run", "Evict", evicted_counts_as_run},
    Fault{"claims_to_be_full", "Offer", claims_to_be_full},
    Fault{"claims_a_failure", "StartFails", claims_a_failure},
    Fault{"cancels_beside_a_worker", "AbandonReadWord", cancels_beside_a_worker},
    Fault{"never_polls", "WorkerReadLimits", never_polls},
    Fault{"never_retires", "RestCheckQueue", never_retires},
    Fault{"stop_keeps_queue", "StopRead", stop_keeps_queue},
    Fault{"runs_after_the_end", "AdmitReadWord", runs_after_the_end},
    Fault{"first_task_overtakes", "AdmitCheckQueue", first_task_overtakes},
    Fault{"await_does_not_join", "AwaitReturns", await_does_not_join},
    Fault{"retires_without_looking", "RetireCas", retires_without_looking},
    Fault{"no_relay", "StopSearch", no_relay},
    Fault{"grows_only_to_core", "ShortReadLimits", grows_only_to_core},
    Fault{"hook_runs_again", "Terminate", hook_runs_again},
    Fault{"last_worker_just_leaves", "RetireCas", last_worker_just_leaves},
    Fault{"slot_not_offered", "Poll", slot_not_offered},
    Fault{"sleeper_not_offered", "ParkCheckQueue", sleeper_not_offered},
    Fault{"permit_not_offered", "GiveBack", permit_not_offered},
    Fault{"shutdown_wakes_no_waiter", "ShutdownRead", shutdown_wakes_no_waiter},
    Fault{"change_wakes_no_waiter", "RoomOfferAll", change_wakes_no_waiter},
    Fault{"turn_not_passed_on", "RoomOffer", turn_not_passed_on},
    Fault{"accepted_stays_listed", "Offer", accepted_stays_listed},
    Fault{"idle_despite_queue", "IdleCheckQueue", idle_despite_queue},
    Fault{"idle_despite_worker", "IdleReadWord", idle_despite_worker},
    Fault{"parks_unannounced", "ParkCheckQueue", parks_unannounced},
    Fault{"leaves_unannounced", "TerminateRead", leaves_unannounced},
};

}  // namespace

const Fault& find_fault(std::string_view name) {
  for (const Fault& fault : faults) {
    if (fault.name == name) return fault;
  }
  throw std::runtime_error("there is no fault named " + std::string(name));
}

}  // namespace ctlpool::spec
