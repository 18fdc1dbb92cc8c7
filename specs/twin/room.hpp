// SPDX-License-Identifier: MIT
// Room.tla in C++: waiting for room, and offering it.
#pragma once

#include <algorithm>
#include <array>

#include "admission.hpp"
#include "move.hpp"

namespace ctlpool::spec::room {

/// As a step event reports them: the waiters without a ticket, and the tickets.
inline Outcome counts(const Room& room) {
  return static_cast<Small>(room.waiting() - room.tickets) + (std::uint64_t{room.tickets} << 32U);
}

/// At the start of a call, the choice is the task.
inline Outcome room_join(const Move& m) {
  const Small task = m.task_to_submit();
  m.pool.room.waiters[m.self] = true;
  m.pool.fate.at(task) = Fate::pending;
  m.then({{.at = At::room_try, .task = task}});
  return counts(m.pool.room);
}

inline Outcome room_woken(const Move& m) {
  Room& room = m.pool.room;
  if (!room.may_wake(m.self)) return disabled;
  if (room.waiters[m.self]) --room.tickets;
  room.waiters[m.self] = false;
  m.then({{.at = At::room_out, .task = m.now.task}});
  return counts(room);
}

/// It leaves a ticket to the others, if there are any without.
inline Outcome room_leave(const Move& m) {
  Room& room = m.pool.room;
  room.waiters[m.self] = false;
  if (room.tickets > room.waiting()) room.tickets = room.waiting();
  m.then({when(m.now.task != 0, {.at = At::room_out, .task = m.now.task})});
  return counts(room);
}

/// For one slot or one worker. With a task, this is a submitter that gives up.
inline Outcome room_offer(const Move& m) {
  if (m.now.task != 0) m.pool.fate[m.now.task] = Fate::refused;
  m.then({when(m.pool.room.is_wanted(), {At::room_ticket})});
  return m.pool.room.is_wanted();
}

inline Outcome room_ticket(const Move& m) {
  if (m.pool.room.is_wanted()) ++m.pool.room.tickets;
  return counts(m.pool.room);
}

/// For a change that concerns every waiter.
inline Outcome room_offer_all(const Move& m) {
  if (!m.constants.may_block) return disabled;
  const bool has_waiters = m.pool.room.waiting() != 0;
  m.then({when(has_waiters, {At::room_wake_all}),
          when(m.now.at == At::wake_or_count, {At::resize_count_queue})});
  return has_waiters;
}

inline Outcome room_wake_all(const Move& m) {
  m.pool.room = {};
  return 0;
}

inline constexpr std::array rules{
    Rule{At::nothing, "RoomJoin", room_join},
    Rule{At::nothing, "RoomOffer", room_offer},
    Rule{At::nothing, "RoomOfferAll", room_offer_all},
    Rule{At::room_try, "AdmitReadWord", admission::admit_read_word},
    Rule{At::room_try, "RoomLeave", room_leave},
    Rule{At::room_wait, "RoomWoken", room_woken},
    Rule{At::room_wait, "AdmitReadWord", admission::admit_read_word},
    Rule{At::room_wait, "RoomLeave", room_leave},
    Rule{At::room_out, "RoomJoin", room_join},
    Rule{At::room_out, "AdmitReadWord", admission::admit_read_word},
    Rule{At::room_out, "RoomOffer", room_offer},
    Rule{At::room_leave, "RoomLeave", room_leave},
    Rule{At::room_offer, "RoomOffer", room_offer},
    Rule{At::room_ticket, "RoomTicket", room_ticket},
    Rule{At::room_offer_all, "RoomOfferAll", room_offer_all},
    Rule{At::wake_or_count, "RoomOfferAll", room_offer_all},
    Rule{At::room_wake_all, "RoomWakeAll", room_wake_all},
};

}  // namespace ctlpool::spec::room
