// SPDX-License-Identifier: MIT
// How an execution records its steps and its failure.
#include <algorithm>
#include <cctype>

#include "ctl_word.hpp"
#include "execution.hpp"

namespace ctlpool::model::detail {
namespace {

const char* describe_wait(const Fiber& fiber) {
  switch (fiber.wait->need) {
    case Need::notification:
      return fiber.wait->deadline == never ? "STUCK asleep" : "STUCK in a timed wait";
    case Need::mutex:
      return "STUCK on a mutex";
    case Need::gate:
      return "STUCK at a gate";
    case Need::change:
      return "STUCK spinning";
    default:
      return "STUCK in a join";
  }
}

/// The "Name" of "Name: why", or nothing.
std::string_view leading_promise(std::string_view message) {
  const std::size_t end = message.find_first_of(": ");
  const bool named = end != std::string_view::npos && message[end] == ':' &&
                     std::isupper(static_cast<unsigned char>(message[0])) != 0;
  return named ? message.substr(0, end) : "";
}

/// For a model that names no promise, in the words that ctlpool-check uses.
std::string_view promise_against(std::string_view message) {
  if (message.starts_with("deadlock")) return "NoDeadlock";
  if (message.starts_with("livelock")) return "NoLivelock";
  if (message.starts_with("data race")) return "NoDataRace";
  if (message.starts_with("use after")) return "NoUseAfterFree";
  if (message.starts_with("the program ") || message.starts_with("std::terminate"))
    return "NoCrash";
  return message.ends_with("leaked") ? "NoLeak" : "AssertionsHold";
}

std::string place_of(Site site) { return short_path(site.file) + ':' + std::to_string(site.line); }

}  // namespace

std::string short_path(std::string_view file) {
  const std::string_view name = file.substr(file.rfind('/') + 1);
  for (const std::string_view layer :
       {"core/os/", "core/", "base/", "task/", "pool/", "queues/", "exec/"}) {
    std::string path = std::string(layer).append(name);
    if (file.ends_with('/' + path)) return path;
  }
  return std::string(name);
}

std::string Execution::name_of(unsigned thread) const {
  if (fibers[thread].name != nullptr) return fibers[thread].name;
  const auto is_worker = [](const Fiber& fiber) { return fiber.name == nullptr; };
  return "worker " +
         std::to_string(std::count_if(fibers.begin(), fibers.begin() + thread + 1, is_worker));
}

void Execution::append_step(unsigned thread, std::string_view action, Site site, bool routine) {
  const Untracked untracked;
  trace_->threads.clear();
  for (unsigned index = 0; index < fiber_count; ++index) trace_->threads.push_back(name_of(index));
  trace_->steps.push_back({thread, std::string(action), short_path(site.file), site.line,
                           ctl_word != nullptr ? ctl::to_string(ctl_word->value) : "", routine});
  unnamed_atomic_ = nullptr;
}

void Execution::append_value(std::string_view action, const ObjectState& atomic,
                             std::uint64_t value, Site site, bool routine) {
  const Untracked untracked;
  // A large value is an address or packed fields, and would only widen the column.
  const bool shown = !atomic.is_ctl_word && value < 100000;
  record(std::string(action) + (shown ? ' ' + std::to_string(value) : ""), site, routine);
  unnamed_atomic_ = &atomic;
}

void Execution::record_action(const char* action, std::uint64_t value, Site site) {
  if (!tracing()) return;
  const Untracked untracked;
  const ObjectState* const atomic = std::exchange(unnamed_atomic_, nullptr);
  const bool follows_the_kernel =
      atomic != nullptr && trace_->steps.back().file.find('/') != std::string::npos;
  if (!follows_the_kernel) return record(action, site);

  Step& step = trace_->steps.back();
  std::string name = action;
  if (!atomic->is_ctl_word && step.routine && value < 10) name += ": " + std::to_string(value);
  if (step.action.starts_with("lost")) name += " (lost)";
  if (step.action.starts_with("stale")) name += " (stale)";
  step.action = name;
  step.file = short_path(site.file);
  step.line = site.line;
  step.routine = false;
}

void Execution::record_end_of_set_up() {
  if (!tracing()) return;
  for (Step& step : trace_->steps) step.in_set_up = true;
  record("set-up is done", self().site);
}

void Execution::record_lost_notify(unsigned condition, Site site) {
  if (!tracing()) return;
  record("notifies nobody", site, true);
  objects[condition].lost_notify = trace_->steps.size();
}

Counterexample Execution::blame(std::string_view message) const {
  std::string_view promise = leading_promise(message);
  if (!promise.empty()) {
    message.remove_prefix(std::min(message.size(), promise.size() + 2));
  } else {
    const char* const own = current == no_thread ? nullptr : fibers[current].promise;
    promise = own != nullptr ? own : model_->description().promises;
    promise = promise.empty() ? promise_against(message) : promise.substr(0, promise.find(' '));
  }
  return {std::string(promise),
          std::string(message),
          to_string(std::span(choices_).first(notes.choice_count)),
          {},
          {}};
}

void Execution::fail(std::string_view message, Site site) {
  const Untracked untracked;
  if (site.line != 0) record("FAILS", site);
  failure = blame(message);
  failure->message += std::exchange(explanation_, {});
  current = no_thread;
  relacy::abandon();
}

void Execution::fail_in_race(unsigned slot, const char* message, Site site) {
  if (!tracing()) fail(message, site);
  const Untracked untracked;
  const auto [rival, wrote] = relacy::rival_for_cell(slot);
  const auto [rival_site, steps_before] = accesses_[slot][rival][wrote ? 1 : 0];
  const std::string verb = wrote ? "writes" : "reads";
  append_step(rival, "FIRST: " + verb, rival_site, false);
  std::vector<Step>& steps = trace_->steps;
  const auto place = steps.begin() + static_cast<std::ptrdiff_t>(steps_before);
  steps.back().word = place != steps.begin() ? std::prev(place)->word : "";
  std::rotate(place, steps.end() - 1, steps.end());
  explanation_ = '\n' + name_of(rival) + ' ' + verb + " it at " + place_of(rival_site) + '\n' +
                 name_of(current) + " comes to it at " + place_of(site);
  fail(message, site);
}

std::string Execution::explain_wait(unsigned thread) {
  const Fiber& fiber = fibers[thread];
  if (fiber.wait->need == Need::mutex) {
    return '\n' + name_of(thread) + " waits at " + place_of(fiber.site) + " for a mutex that " +
           name_of(objects[fiber.wait->target].thread) + " holds";
  }
  if (fiber.wait->need != Need::notification || objects[fiber.wait->condition].lost_notify == 0)
    return "";
  Step& notify = trace_->steps[objects[fiber.wait->condition].lost_notify - 1];
  notify.routine = false;
  return '\n' + name_of(thread) + " sleeps at " + place_of(fiber.site) + "; the last notify, by " +
         name_of(notify.thread) + " at " + notify.file + ':' + std::to_string(notify.line) +
         ", came too early";
}

void Execution::fail_in_deadlock() {
  const Untracked untracked;
  bool blamed = false;
  for (unsigned thread = 0; thread < fiber_count; ++thread) {
    const Fiber& fiber = fibers[thread];
    if (fiber.finished || fiber.wait->need == Need::actors_end) continue;
    if (tracing()) {
      append_step(thread, describe_wait(fiber), fiber.site, false);
      explanation_ += explain_wait(thread);
    }
    if (!blamed) current = thread;
    blamed = blamed || fiber.promise != nullptr;
  }
  fail("deadlock: no thread can run", {"", 0});
}

}  // namespace ctlpool::model::detail
