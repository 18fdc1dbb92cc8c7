// SPDX-License-Identifier: MIT
// A configuration of Timers.tla, and the twin's states as TLC spells them.
#include <algorithm>
#include <array>
#include <cstddef>
#include <set>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "../explorer/commands.hpp"
#include "../explorer/parts.hpp"
#include "../explorer/rule_scenario.hpp"
#include "faults.hpp"
#include "twin.hpp"

namespace ctlpool::spec::timers {
namespace {

constexpr Small first_worker = 3;  // after the clock, the owner and the rival
constexpr Small timer_count = 3;

const char* spelled(RunState state) {
  return std::array{"running", "shutdown", "stop"}.at(static_cast<std::size_t>(state));
}

const char* spelled(Fate fate) {
  return std::array{"unset", "set", "ended"}.at(static_cast<std::size_t>(fate));
}

const char* spelled(At at) {
  // clang-format off
  constexpr std::array names{
      "Idle", "SubmitReadIdle", "WakeOne", "WakeAll", "Woken", "StartSearch", "StopSearch",
      "RelayCheckQueue", "Recheck", "Withdraw", "CheckQueue", "ReadIdle", "Evict", "Look", "Claim",
      "InTask", "TaskDone", "Rest", "Asleep", "Shutdown", "Raise", "Close", "Seal", "Sealed",
      "ShutReadClock", "Sweep", "Decide", "RestAgain", "Leave", "ParkCheckQueue", "ParkReadClock",
      "Unpark", "Sleep"};
  // clang-format on
  return names.at(static_cast<std::size_t>(at));
}

Time spelled(Time time) { return time == never ? 255 : time; }
int spelled(Small number) { return number; }

template <class Items>
std::string spelled_all(const Items& items) {
  return sequence_of(items, [](auto item) { return spelled(item); });
}

std::string text_of(const Thread& thread) {
  std::vector<At> plan(thread.plan.begin(), thread.plan.end());
  std::reverse(plan.begin(), plan.end());
  return record_of(thread.calls, (thread.keeps & keeps_one_shots) != 0,
                   (thread.keeps & keeps_periodic) != 0, spelled_all(plan), thread.searching,
                   spelled(thread.seen), spelled(thread.time), thread.timer);
}

class Setup {
 public:
  using Twin = timers::Twin;

  explicit Setup(const Config& config) : last_tick_(config.number("LastTick")) {
    constants.is_periodic[1] = config.flag("Periodic");
    constants.timeouts = config.flag("Timeouts");
    constants.retires = config.flag("Retires");
    if (config.flag("KeepOneShots")) constants.keeps |= keeps_one_shots;
    if (config.flag("KeepPeriodic")) constants.keeps |= keeps_periodic;
    if (config.number("Workers") > 9) throw std::runtime_error("Workers must be at most 9");
    if (last_tick_ > 250) throw std::runtime_error("LastTick must be at most 250");
    threads = static_cast<Small>(first_worker + config.number("Workers"));
    scripts_ = {script(config, "OwnerCalls"), script(config, "RivalCalls")};
  }

  [[nodiscard]] std::vector<Choice> choices(const State& pool, Small thread,
                                            const Twin::Rule& rule) const {
    const std::string_view action = rule.name;
    const Thread& me = pool.threads[thread];
    if (rule.at == At::idle) return begins(pool, thread, action);
    if (rule.at == At::sealed) {
      const bool destroys = scripts_[thread - 1U][me.calls - 1U].name == "destroy";
      return only_if(destroys == (action == "Sweep"));
    }
    if (action == "OfferAgain") {
      const Time last = pool.due[me.timer];
      return last <= last_tick_ ? std::vector<Choice>{{last}, {last + 1}} : std::vector<Choice>();
    }
    if (action == "Recheck") return {{0}, {1}};
    if (action == "Retire") return {{lost_race}, {stays}, {leaves}};
    return {Choice()};
  }

  [[nodiscard]] std::string text(const State& pool) const {
    return spaced(pool.clock,
                  record_of(pool.closed, spelled_all(std::span(pool.due).subspan(1, timer_count)),
                            spelled_all(std::span(pool.fate).subspan(1, timer_count)),
                            spelled_all(pool.queue), pool.sealed, spelled_all(pool.sleepers),
                            spelled(pool.state), spelled(pool.watched), pool.watcher),
                  sequence_of(std::span(pool.threads).first(threads), text_of));
  }

  static std::span<const WrongAction<Twin>> faults() { return wrong_actions; }

  static std::string thread_name(Small thread) {
    if (thread >= first_worker) return spaced("worker", thread - first_worker + 1);
    return std::array{"clock", "owner", "rival"}.at(thread);
  }

  static std::string describe(const State& pool) {
    return spaced(spelled(pool.state), "at", pool.clock, "with", spelled_all(pool.queue));
  }

  static std::vector<std::string> promises(const std::set<std::string_view>& actions) {
    std::vector<std::string> names;
    if (actions.contains("Offer")) names = {"NeverEarly", "Watched"};
    if (actions.contains("Withdraw") || actions.contains("Raise")) names.emplace_back("TimersEnd");
    return names;
  }

  Constants constants;
  Small threads = 0;

 private:
  struct Call {
    std::string name;
    std::string_view first_action;
    Choice choice{};
  };

  static std::vector<Choice> only_if(bool is_allowed, Choice choice = {}) {
    return is_allowed ? std::vector{choice} : std::vector<Choice>();
  }

  [[nodiscard]] std::vector<Call> script(const Config& config, const std::string& whose) const {
    std::vector<Call> calls{{"set_1", "Offer", {config.number("Due1"), 1}},
                            {"set_2", "Offer", {config.number("Due2"), 2}},
                            {"set_3", "Offer", {config.number("Due3"), 3}},
                            {"cancel", "CancelCas", {0, 1}},
                            {"run_early", "BeginEarlyCas", {0, 1}},
                            {"resize", "WakeAll"},
                            {"abandon", "Evict"},
                            {"shutdown", "Shutdown", {constants.keeps}},
                            {"shutdown_now", "Seal"},
                            {"destroy", "Seal"}};
    std::vector<std::string> names(calls.size());
    std::transform(calls.begin(), calls.end(), names.begin(), [](auto& call) { return call.name; });
    const std::set<std::string> chosen = config.subset(whose, names);
    std::erase_if(calls, [&](const Call& call) { return !chosen.contains(call.name); });
    return calls;
  }

  /// Workers begin in order. Only timer 1 is cancelled or awaited, once it has been set.
  [[nodiscard]] std::vector<Choice> begins(const State& pool, Small thread,
                                           std::string_view action) const {
    const Small made = pool.threads[thread].calls;
    if (thread == 0) return only_if(action == "Tick" && pool.clock < last_tick_, {pool.clock + 1});
    if (thread >= first_worker) {
      const bool is_next = thread == first_worker || pool.threads[thread - 1U].calls != 0;
      return only_if(action == "WorkerBegin" && made == 0 && is_next);
    }
    const std::vector<Call>& calls = scripts_[thread - 1U];
    if (made == calls.size() || (action.ends_with("Cas") && pool.fate[1] == Fate::unset)) return {};
    return only_if(action == calls[made].first_action, calls[made].choice);
  }

  Time last_tick_;
  std::array<std::vector<Call>, 2> scripts_;
};

}  // namespace

int explore(std::span<const std::string> arguments) { return obey<RuleScenario<Setup>>(arguments); }

}  // namespace ctlpool::spec::timers
