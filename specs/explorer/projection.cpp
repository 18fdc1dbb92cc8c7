// SPDX-License-Identifier: MIT
#include "projection.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "explorer.hpp"
#include "graph.hpp"
#include "state_set.hpp"

namespace ctlpool::spec {
namespace {

using Transition = Scenario::Step;

// The word's proof.

using WordState = std::array<std::uint32_t, 4>;

WordState word_state(const State& state) {
  std::uint32_t held = 0;
  std::uint32_t tidying = 0;
  for (const Thread& thread : state.threads) {
    held += thread.permits;
    tidying += thread.now().at == At::terminate ? 1U : 0U;
  }
  return {pack(state.ctl.word()), held, tidying, state.hooks};
}

class WordSteps {
 public:
  void print(const State& before, const Transition& step, std::ostream& out) {
    const std::array change{word_state(before), word_state(step.next)};
    if (change[0] == change[1] || !printed_.emplace(step.rule, change).second) return;
    out << "word\t" << step.rule->name;
    for (const WordState& state : change) {
      for (const std::uint32_t field : state) out << '\t' << field;
    }
    out << '\n';
  }

 private:
  std::set<std::pair<const Rule*, std::array<WordState, 2>>> printed_;
};

// The pool's proof.

// clang-format off
enum class Sequel : Small { none, admit, look, tidy, tidy_admit, hand_back, run, search, leave, end };
// clang-format on

Sequel sequel_of(const Thread& thread) {
  std::uint64_t later = 0;
  for (Small step = 0; step + 1 < thread.plan.size(); ++step) {
    later |= std::uint64_t{1} << static_cast<unsigned>(thread.plan[step].at);
  }
  const auto has = [later](At at) { return (later >> static_cast<unsigned>(at) & 1U) != 0; };
  if (has(At::evict)) return Sequel::hand_back;
  if (has(At::worker_end)) return has(At::terminate_read) ? Sequel::leave : Sequel::end;
  if (has(At::refuse)) return has(At::terminate_read) ? Sequel::tidy_admit : Sequel::admit;
  if (has(At::terminate_read)) return Sequel::tidy;
  if (has(At::task_done)) return Sequel::run;
  if (has(At::start_search)) return Sequel::search;
  return has(At::submit_read_word) ? Sequel::look : Sequel::none;
}

/// By default, `nobody`.
struct ThreadView {
  At at = At::nothing;
  Why why = Why::none;
  Phase seen_state = Phase::running;
  bool seen_some = false;
  Sequel sequel = Sequel::none;
  Small permits = 0;
  Small carries = 0;
  bool searching = false;
  bool restless = false;
  bool listed = false;
  bool busy = false;
  bool evicts = false;
  Met met = Met::nothing;
  bool will_offer = false;
  bool will_recheck = false;
};

struct Snapshot {
  Ctl ctl;
  Small length = 0;
  bool closed = false;
  Fate fate = Fate::unborn;
  Small queued = 0;
  ThreadView me;
  ThreadView peer;
};

struct PoolStep {
  Small rule = 0;
  bool jdk_rule = false;
  Small others_listed = 0;
  Small others_searching = 0;
  Small others_parking = 0;
  Snapshot before;
  Snapshot after;
  std::array<Small, 3> padding{};  // to whole words
};

constexpr Small no_thread = most_threads;

bool is_parking(At at) { return at == At::park || at == At::park_check_queue || at == At::unpark; }

/// A worker that is yet to be started is `nobody` too.
ThreadView view_of(const State& state, Small index) {
  if (index >= state.threads.size()) return {};
  const Thread& thread = state.threads[index];
  const Todo now = thread.now();
  const auto plans = [&](At at) {
    return std::ranges::any_of(thread.plan, [at](Todo todo) { return todo.at == at; });
  };
  const auto hands_back = [](Todo todo) { return todo.at == At::evict && todo.why == Why::stop; };
  return {.at = now.at,
          .why = now.why,
          .seen_state = now.seen.state,
          .seen_some = now.seen.count > 0,
          .sequel = sequel_of(thread),
          .permits = thread.permits,
          .searching = thread.searching,
          .restless = !is_waiting(state, index),
          .listed = state.is_asleep(index),
          .busy = plans(At::task_done),
          .evicts = std::ranges::any_of(thread.plan, hands_back),
          .met = thread.met,
          .will_offer = plans(At::offer),
          .will_recheck = plans(At::failed_read_word)};
}

Snapshot snapshot_of(const State& state, Small me, Small peer) {
  return {.ctl = state.ctl,
          .length = state.queue.size(),
          .closed = state.closed,
          .me = view_of(state, me),
          .peer = view_of(state, peer)};
}

void follow(Small task, const State& state, Small me, Small peer, Snapshot& snapshot) {
  const auto carried_by = [&](Small index) {
    if (index >= state.threads.size()) return Small{0};
    const auto& plan = state.threads[index].plan;
    return static_cast<Small>(
        std::count_if(plan.begin(), plan.end(), [&](Todo todo) { return todo.task == task; }));
  };
  snapshot.fate = state.fate[task];
  snapshot.queued = static_cast<Small>(std::count(state.queue.begin(), state.queue.end(), task));
  snapshot.me.carries = carried_by(me);
  snapshot.peer.carries = carried_by(peer);
}

const char* truth(bool value) { return value ? "true" : "false"; }

std::ostream& operator<<(std::ostream& out, const ThreadView& t) {
  constexpr std::array sequels{"return",    "admit", "look",   "tidy",  "tidy-admit",
                               "hand-back", "run",   "search", "leave", "end"};
  return out << "\t(make-thread " << to_string(t.at) << " for-" << to_string(t.why) << ' '
             << static_cast<int>(t.seen_state) << ' ' << truth(!t.seen_some) << " then-"
             << sequels.at(static_cast<Small>(t.sequel)) << " (make-holdings " << +t.permits << ' '
             << +t.carries << ' ' << truth(t.searching) << ") (make-attempt " << to_string(t.met)
             << ' ' << truth(t.will_offer) << ' ' << truth(t.will_recheck) << "))\t" << t.listed
             << t.searching << is_parking(t.at) << t.restless << t.busy << t.evicts;
}

std::ostream& operator<<(std::ostream& out, const Snapshot& s) {
  return out << "\t(make-pool " << static_cast<int>(s.ctl.state) << ' ' << +s.ctl.count << ' '
             << +s.length << ' ' << truth(s.closed) << ")\t(make-task " << to_string(s.fate) << ' '
             << +s.queued << ')' << s.me << s.peer;
}

/// The proof keeps nothing of the waits for room and for idleness.
bool is_about_waiting(At at) { return at >= At::room_try; }

/// To the proof, a submitter between two attempts has returned, and its next attempt is a new task.
/// Meanwhile its task has the fate `between`.
State without_waits(const State& state, Fate between) {
  State kept = state;
  for (Small index = 0; index < state.threads.size(); ++index) {
    auto& plan = kept.threads[index].plan;
    plan.clear();
    for (Todo todo : state.threads[index].plan) {
      if (todo.at == At::refuse) todo.why = Why::none;
      if (!is_about_waiting(todo.at)) {
        plan.push_back(todo);
      } else if (todo.task != 0) {
        kept.fate[todo.task] = between;
      }
    }
    if (plan.empty()) kept.threads[index].met = Met::nothing;
  }
  return kept;
}

class PoolSteps {
 public:
  void print(const State& before, const Transition& step, const Scenario& scenario,
             std::ostream& out) {
    if (!scenario.constants().may_block && !scenario.constants().waits_idle) {
      return print_by_peer(before, step, scenario, out);
    }
    const std::string_view action = step.rule->name;
    const bool begins_attempt = action == "AdmitReadWord" || action == "RoomJoin";
    const Fate between = begins_attempt ? Fate::unborn : Fate::refused;
    print_by_peer(without_waits(before, between),
                  {step.thread, step.rule, without_waits(step.next, between)}, scenario, out);
  }

 private:
  /// WakeAll becomes a step for each sleeper, and then one of the thread itself.
  void print_by_peer(const State& before, const Transition& step, const Scenario& scenario,
                     std::ostream& out) {
    const std::vector<Small> peers = peers_of(before, step);
    if (step.rule->name != "WakeAll") {
      if (peers.size() > 1)
        throw std::runtime_error(std::string(step.rule->name) + " has two peers");
      return print(before, step, peers.empty() ? no_thread : peers[0], scenario, out);
    }
    State partway = before;
    for (const Small peer : peers) {
      Transition wake{step.thread, step.rule, partway};
      wake.next.threads[peer] = step.next.threads[peer];
      wake.next.sleepers.remove(peer);
      print(partway, wake, peer, scenario, out);
      partway = wake.next;
    }
    print(partway, step, no_thread, scenario, out);
  }

  /// The other threads that it changes in any way.
  static std::vector<Small> peers_of(const State& before, const Transition& step) {
    const State& after = step.next;
    std::vector<Small> peers;
    for (Small index = 0; index < std::max(before.threads.size(), after.threads.size()); ++index) {
      if (index == step.thread) continue;
      if (std::memcmp(&before.threads[index], &after.threads[index], sizeof(Thread)) != 0 ||
          before.is_asleep(index) != after.is_asleep(index)) {
        peers.push_back(index);
      }
    }
    return peers;
  }

  void print(const State& before, const Transition& step, Small peer, const Scenario& scenario,
             std::ostream& out) {
    const Small me = step.thread;
    PoolStep seen{.rule = static_cast<Small>(step.rule - all_rules().data()),
                  .jdk_rule = scenario.constants().jdk_rule,
                  .before = snapshot_of(before, me, peer),
                  .after = snapshot_of(step.next, me, peer)};
    for (Small other = 0; other < before.threads.size(); ++other) {
      if (other == me || other == peer) continue;
      if (before.is_asleep(other)) ++seen.others_listed;
      if (before.threads[other].searching) ++seen.others_searching;
      if (is_parking(before.threads[other].now().at)) ++seen.others_parking;
    }
    for (Small task = 1; task <= std::max<Small>(scenario.tasks(), 1); ++task) {
      follow(task, before, me, peer, seen.before);
      follow(task, step.next, me, peer, seen.after);
      if (!printed_.insert(seen).is_new) continue;
      out << "pool\t" << step.rule->name << '\t' << seen.jdk_rule << ' ' << +seen.others_listed
          << ' ' << +seen.others_searching << ' ' << +seen.others_parking << seen.before
          << seen.after << '\n';
    }
  }

  StateSet<PoolStep> printed_;
};

}  // namespace

void print_projections(std::span<const Scenario> scenarios, std::ostream& out) {
  WordSteps word_steps;
  PoolSteps pool_steps;
  for (const Scenario& scenario : scenarios) {
    const auto result = Explorer(scenario).run([&](const State& before, const Transition& step) {
      word_steps.print(before, step, out);
      pool_steps.print(before, step, scenario, out);
    });
    if (result.broken != nullptr && !scenario.constants().jdk_rule) {
      throw std::runtime_error(std::string(result.broken) + " is broken, which ends the search");
    }
  }
}

}  // namespace ctlpool::spec
