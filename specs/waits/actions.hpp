// SPDX-License-Identifier: MIT
// The actions of Waits.tla.
#pragma once

#include <array>

#include "twin.hpp"

namespace ctlpool::spec::waits {

inline bool is_linked(const Follower& one) { return one.place == Place::linked; }
inline bool observes(const Follower& one) { return is_linked(one) && one.kind == Kind::observer; }

inline void move_to(Follower& one, Place place) {
  one.place = place;
  one.saw = Saw::nothing;
}

inline void tell(Follower& one) {
  move_to(one, Place::none);
  ++one.calls;
}

inline bool has_any(const Move& m, bool (*is_chosen)(const Follower&)) {
  for (const Follower& one : m.state.followers) {
    if (is_chosen(one)) return true;
  }
  return false;
}

inline Follower& chosen(const Move& m) { return m.state.followers[m.choice.task - 1U]; }

// A follower links itself, and then looks.

inline Outcome link(const Move& m) {
  if (m.is_anyone_at(At::look)) return disabled;
  for (Small index = 0; index < m.constants.followers; ++index) {
    if (m.state.followers[index].place != Place::none) continue;
    m.state.followers[index] = {static_cast<Kind>(m.choice.value), Place::linked};
    m.me = {At::look, static_cast<Small>(index + 1)};
    return m.choice.value;
  }
  return disabled;
}

inline Outcome look(const Move& m) {
  m.state.followers[m.me.follower - 1U].saw = m.state.over ? Saw::over : Saw::open;
  m.me = {};
  return m.state.over;
}

inline Outcome unlink(const Move& m) {
  if (m.is_anyone_at(At::look) || !is_linked(chosen(m))) return disabled;
  move_to(chosen(m), Place::none);
  chosen(m).left = true;
  return 0;
}

inline Outcome take_own(const Move& m) {
  if (chosen(m).saw != Saw::over || chosen(m).kind != Kind::dependent) return disabled;
  move_to(chosen(m), Place::taken);
  return 0;
}

inline Outcome call(const Move& m) {
  if (chosen(m).place != Place::taken) return disabled;
  tell(chosen(m));
  return 0;
}

// Whoever ends or changes the future then looks for followers.

inline Outcome take(const Move& m, bool (*is_chosen)(const Follower&)) {
  if (m.is_anyone_at(At::look)) return disabled;
  for (Follower& one : m.state.followers) {
    if (!is_chosen(one)) continue;
    if (one.kind == Kind::sleeper) {
      tell(one);
    } else {
      move_to(one, Place::taken);
    }
  }
  m.me = {};
  return 0;
}

inline Outcome read(const Move& m, bool (*is_chosen)(const Follower&), At then) {
  const bool has_one = has_any(m, is_chosen);
  m.me = {has_one ? then : At::idle};
  return has_one;
}

inline Outcome publish(const Move& m) {
  if (m.state.over) return disabled;
  m.state.over = true;
  m.me = {At::read_followers};
  return 0;
}

inline Outcome read_followers(const Move& m) { return read(m, is_linked, At::take_all); }
inline Outcome take_all(const Move& m) { return take(m, is_linked); }

inline Outcome change(const Move& m) {
  for (Follower& one : m.state.followers) {
    if (observes(one) && one.saw == Saw::open) one.saw = Saw::stale;
  }
  m.me = {At::read_observers};
  return 0;
}

inline Outcome read_observers(const Move& m) { return read(m, observes, At::take_observers); }
inline Outcome take_observers(const Move& m) { return take(m, observes); }

inline constexpr auto all_rules = std::to_array<Twin::Rule>({
    {At::idle, "Link", link},
    {At::idle, "Unlink", unlink},
    {At::idle, "TakeOwn", take_own},
    {At::idle, "Call", call},
    {At::idle, "Publish", publish},
    {At::idle, "Change", change},
    {At::look, "Look", look},
    {At::read_followers, "ReadFollowers", read_followers},
    {At::take_all, "TakeAll", take_all},
    {At::read_observers, "ReadObservers", read_observers},
    {At::take_observers, "TakeObservers", take_observers},
});

}  // namespace ctlpool::spec::waits
