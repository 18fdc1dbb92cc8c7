// SPDX-License-Identifier: MIT
#include "scenario.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "../twin/admission.hpp"

namespace ctlpool::spec {

Scenario::Scenario(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("it cannot be read");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string name;
    std::string sign;
    if (words >> name >> sign >> std::ws && sign == "=") std::getline(words, text_[name]);
  }

  for (Small submitter = 0; submitter < number("Submitters"); ++submitter) {
    std::vector<Call>& script = scripts_.emplace_back();
    while (script.size() < number("TasksEach")) {
      if (tasks_ == most_tasks) throw std::runtime_error("it has too many tasks");
      script.push_back({find_rule(At::nothing, "AdmitReadWord"), ++tasks_});
    }
  }
  scripts_.push_back(owner_script("OwnerCalls"));
  scripts_.push_back(owner_script("RivalCalls"));

  constants_ = {.clients = static_cast<Small>(scripts_.size()),
                .limits = {number("Core"), number("Max"), flag("CoreTimeout")},
                .capacity = number("Capacity"),
                .threads_first = flag("ThreadsFirst"),
                .timeouts = flag("Timeouts"),
                .start_failures = number("StartFailures"),
                .jdk_rule = flag("JdkRule"),
                .tasks_each = number("TasksEach"),
                .resizes = (value("OwnerCalls") + value("RivalCalls")).find("resize") !=
                           std::string::npos};
}

const std::string& Scenario::value(const std::string& name) const {
  if (!text_.contains(name)) throw std::runtime_error("it has no line `" + name + " = ...`");
  return text_.at(name);
}

Small Scenario::number(const std::string& name) const {
  const std::string& digits = value(name);
  const char* const end = digits.data() + digits.size();
  Small result = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, result);
  if (error == std::errc() && stop == end) return result;
  throw std::runtime_error(name + " is " + digits + "; it must be from 0 to 255");
}

bool Scenario::flag(const std::string& name) const {
  if (value(name) == "TRUE" || value(name) == "FALSE") return value(name) == "TRUE";
  throw std::runtime_error(name + " is " + value(name) + "; it must be TRUE or FALSE");
}

std::vector<Scenario::Call> Scenario::owner_script(const std::string& name) const {
  // The calls in the order in which they are made, with the action that begins each.
  constexpr std::pair<const char*, const char*> calls[] = {
      {"prestart", "PrestartReadLimits"}, {"resize", "SetLimits"},      {"discard_oldest", "Evict"},
      {"shutdown", "ShutdownRead"},       {"shutdown_now", "StopRead"}, {"await", "AwaitReturns"}};
  const Limits resized{number("NewCore"), number("NewMax"), flag("CoreTimeout")};
  const std::string& set = value(name);
  std::vector<Call> script;
  for (const auto& [call, action] : calls) {
    if (set.find('"' + std::string(call) + '"') == std::string::npos) continue;
    script.push_back({find_rule(At::nothing, action), resized.bits()});
  }
  if (std::count(set.begin(), set.end(), '"') != 2 * std::ssize(script)) {
    throw std::runtime_error(name + " is " + set + ", which names an unknown call");
  }
  return script;
}

std::uint64_t Scenario::last_choice(const Rule& rule) const {
  if (rule.at == At::offer) return admission::closed;
  const bool counts = rule.at == At::resize_count_queue || rule.at == At::wake_or_count;
  return counts ? tasks_ : 0;
}

void Scenario::steps(const State& state, std::vector<Step>& out) const {
  const auto attempt = [&](Small thread, const Rule& rule, std::uint64_t choice) {
    out.push_back({thread, &rule, state});
    if (!perform(constants_, out.back().next, thread, rule, choice)) out.pop_back();
  };
  for (Small thread = 0; thread < state.threads.size(); ++thread) {
    const Thread& me = state.threads[thread];
    if (!me.plan.empty()) {
      for (const Rule& rule : rules_at(me.now().at)) {
        for (std::uint64_t choice = 0; choice <= last_choice(rule); ++choice) {
          attempt(thread, rule, choice);
        }
      }
    } else if (thread < scripts_.size() && me.calls < scripts_[thread].size()) {
      const Call& call = scripts_[thread][me.calls];
      attempt(thread, *call.rule, call.choice);
    }
  }
}

std::string Scenario::thread_name(Small thread) const {
  const int past_clients = thread - constants_.clients;
  if (past_clients >= 0) return "worker " + std::to_string(past_clients + 1);
  if (past_clients == -1) return "rival";
  return past_clients == -2 ? "owner" : "submitter " + std::to_string(thread + 1);
}

}  // namespace ctlpool::spec
