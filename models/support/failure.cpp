// SPDX-License-Identifier: MIT
// How an execution records its steps and its failure.
#include <algorithm>
#include <cctype>

#include "ctl_word.hpp"
#include "execution.hpp"

namespace ctlpool::model::detail {
namespace {

const char* describe_wait(const Fiber& fiber) {
  switch (fiber.need) {
    case Need::notification:
      return fiber.deadline == TimePoint::max() ? "STUCK asleep" : "STUCK in a timed wait";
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

}  // namespace

std::string short_path(std::string_view file) {
  const std::string_view name = file.substr(file.rfind('/') + 1);
  for (const std::string_view layer : {"core/", "pool/", "queues/", "exec/"}) {
    std::string path = std::string(layer).append(name);
    if (file.ends_with('/' + path)) return path;
  }
  return std::string(name);
}

void Execution::append_step(unsigned thread, std::string_view action, Site site, bool routine) {
  const Untracked untracked;
  unsigned workers = 0;
  trace_->threads.clear();
  for (unsigned index = 0; index < fiber_count; ++index) {
    const char* const name = fibers[index].name;
    trace_->threads.push_back(name != nullptr ? name : "worker " + std::to_string(++workers));
  }
  trace_->steps.push_back({thread, std::string(action), short_path(site.file), site.line,
                           ctl_word != nullptr ? ctl::to_string(ctl_word->value) : "", routine});
  unnamed_atomic_ = nullptr;
}

void Execution::record_value(std::string_view action, const ObjectState& atomic,
                             std::uint64_t value, Site site, bool routine) {
  if (!tracing()) return;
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

Counterexample Execution::blame(std::string_view message) const {
  std::string_view promise = leading_promise(message);
  if (!promise.empty()) {
    message.remove_prefix(std::min(message.size(), promise.size() + 2));
  } else {
    const char* const own = running == no_thread ? nullptr : fibers[running].promise;
    promise = own != nullptr ? own : model_->description().promises;
    promise = promise.empty() ? "Unnamed" : promise.substr(0, promise.find(' '));
  }
  return {std::string(promise), std::string(message), to_string(schedule_), {}, {}};
}

void Execution::fail(std::string_view message, Site site) {
  const Untracked untracked;
  if (site.line != 0) record("FAILS", site);
  failure = blame(message);
  running = no_thread;
  relacy::abandon();
}

void Execution::fail_in_deadlock() {
  bool blamed = false;
  for (unsigned thread = 0; thread < fiber_count; ++thread) {
    const Fiber& fiber = fibers[thread];
    if (fiber.finished || fiber.need == Need::actors_end) continue;
    if (tracing()) append_step(thread, describe_wait(fiber), fiber.site, false);
    if (!blamed) running = thread;
    blamed = blamed || fiber.promise != nullptr;
  }
  fail("deadlock: no thread can run", {"", 0});
}

}  // namespace ctlpool::model::detail
