// SPDX-License-Identifier: MIT
#include "graph.hpp"

#include <array>
#include <cstddef>
#include <iterator>
#include <string>

namespace ctlpool::spec {
namespace {

/// A record is its values in the order of their names, and a sequence its items, within brackets.
class StateText {
 public:
  StateText(const State& state, Small tasks, Small clients) {
    add(state.ctl);
    add("[", state.awaited, state.closed, state.limits.core, state.limits.core_timeout,
        state.failures);
    add_all(&state.fate[1], &state.fate[1] + tasks);
    add(state.hooks, "[", state.idle.misled);
    add_all(state.idle.waiters.begin(), state.idle.waiters.begin() + clients);
    add(state.idle.wanted, state.idle.was_idle, "]", state.limits.max);
    add_all(state.queue.begin(), state.queue.end());
    add("[", state.room.tickets);
    add_all(state.room.waiters.begin(), state.room.waiters.begin() + clients);
    add("]");
    add("[");
    for (const Small sleeper : state.sleepers) add(sleeper + 1);
    add("]", "]");
    add_all(state.threads.begin(), state.threads.end());
  }

  std::string text;

 private:
  template <class... Values>
  void add(const Values&... values) {
    (put(values), ...);
  }

  template <class Iterator>
  void add_all(Iterator first, Iterator last) {
    put("[");
    for (; first != last; ++first) put(*first);
    put("]");
  }

  void put(std::string_view word) { text.append(1, ' ').append(word); }
  void put(int number) { put(std::to_string(number)); }
  void put(Fate fate) { put(to_string(fate)); }
  void put(Ctl ctl) { add("[", ctl.count, static_cast<int>(ctl.state), "]"); }
  void put(const Todo& todo) {
    add("[", to_string(todo.at), todo.bound, todo.locked, todo.rounds, todo.seen, todo.task,
        to_string(todo.why), "]");
  }
  void put(const Thread& thread) {
    add("[", thread.calls, to_string(thread.met), thread.permits);
    add_all(std::reverse_iterator(thread.plan.end()), std::reverse_iterator(thread.plan.begin()));
    add(thread.searching, thread.timed_out, "]");
  }
};

}  // namespace

std::string_view to_string(At at) {
  switch (at) {
    case At::nothing:
      return "Nothing";
    case At::search_or_rest:
      return "SearchOrRest";
    case At::sleep:
      return "Sleep";
    case At::timed_sleep:
      return "TimedSleep";
    case At::wake_or_count:
      return "WakeOrCount";
    case At::room_try:
      return "RoomTry";
    case At::room_wait:
      return "RoomWait";
    case At::room_out:
      return "RoomOut";
    case At::idle_wait:
      return "IdleWait";
    case At::idle_again:
      return "IdleAgain";
    default:
      return rules_at(at).front().name;
  }
}

const char* to_string(Why why) {
  constexpr std::array names{"none", "task",    "prestart", "queue", "stay", "shutdown",
                             "stop", "abandon", "room",     "full",  "late"};
  return names.at(static_cast<std::size_t>(why));
}

const char* to_string(Met met) {
  constexpr std::array names{"nothing", "full", "failure"};
  return names.at(static_cast<std::size_t>(met));
}

const char* to_string(Fate fate) {
  constexpr std::array names{"unborn",    "pending",   "ran",        "refused",
                             "discarded", "cancelled", "handed_back"};
  return names.at(static_cast<std::size_t>(fate));
}

std::string state_text(const Scenario& scenario, const State& state) {
  return StateText(state, scenario.tasks(), scenario.constants().clients).text.substr(1);
}

}  // namespace ctlpool::spec
