// SPDX-License-Identifier: MIT
#include "story.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>

#include "modules.hpp"
#include "variables.hpp"

namespace ctlpool::check {
namespace {

using EventRole = Event::Role;

std::string thread_name(unsigned thread) {
  return thread == 0 ? "main" : "thread " + std::to_string(thread);
}

void name_as_call(model::Step& step, const std::string& call, std::size_t count) {
  step.action = "in " + (call.empty() ? "a library" : call + "()");
  if (count > 1) step.action += ", " + std::to_string(count) + " steps";
  if (call.empty()) step = {step.thread, step.action, "", 0, ""};
  step.routine = false;
}

std::string variable_name(const Origin& origin) {
  if (origin.kind == Origin::Kind::global) {
    const Module module = module_at(origin.address);
    if (!module.is_users() && !module.path.empty()) return "a system library's own state";
    return global_at(origin.address);
  }
  for (const Local& local : origin.locals) {
    if (local.function == 0) break;
    std::string name = origin.kind == Origin::Kind::stack ? local_at(local)
                                                          : member_through(local, origin.address);
    if (!name.empty()) return name;
  }
  return "";
}

}  // namespace

Story::Story(const Channel& shared, bool unfolds)
    : thread_count_(shared.result.threads),
      events_(shared.events.begin(), shared.events.begin() + shared.result.traced_count),
      findings_(shared.findings.begin(), shared.findings.begin() + shared.result.finding_count),
      entropy_(shared.result.entropy),
      places_(shared, stacks_in_use(), unfolds) {}

std::vector<StackId> Story::stacks_in_use() const {
  std::vector<StackId> stacks{entropy_.stack};
  for (const std::vector<Event>* const list : {&events_, &findings_}) {
    for (const Event& event : *list)
      stacks.insert(stacks.end(), {event.stack, event.object.allocation});
  }
  return stacks;
}

std::vector<std::string> Story::thread_names() const {
  std::vector<std::string> names;
  for (unsigned thread = 0; thread < thread_count_; ++thread) names.push_back(thread_name(thread));
  return names;
}

// One use of an object may give its name where another does not.
void Story::name_objects() {
  constexpr unsigned tries = 6;
  std::map<Address, unsigned> tried;
  std::map<std::string, unsigned> namesakes;
  for (const std::vector<Event>* const list : {&findings_, &events_}) {
    for (const Event& event : *list) {
      const Origin& object = event.object;
      if (object.kind == Origin::Kind::none || names_.contains(object.address) ||
          ++tried[object.address] > tries)
        continue;
      const std::string name = variable_name(object);
      if (name.empty()) continue;
      const unsigned number = ++namesakes[name];
      names_[object.address] = number == 1 ? name : name + " #" + std::to_string(number);
    }
  }
}

std::string Story::sentence(const Event& event) {
  if (names_.empty()) name_objects();
  std::string text = event.action;
  const Origin& object = event.object;
  const bool frees = text == "frees" && object.kind == Origin::Kind::heap;
  if (object.kind != Origin::Kind::none) {
    std::string& name = names_[object.address];
    if (name.empty())
      name = (object.kind == Origin::Kind::heap ? "heap object " : "object ") +
             std::to_string(names_.size());
    text += frees ? " the block of " + name : ' ' + name;
  }
  if (event.has_value)
    text += (object.kind != Origin::Kind::none ? ": " : " ") + std::to_string(event.value);
  if (event.other == nobody) return text;
  if (event.role == EventRole::notify) return text + ", waking " + thread_name(event.other);
  return text + (object.kind != Origin::Kind::none ? ", held by " : " ") + thread_name(event.other);
}

bool Story::is_routine(const Event& event) const {
  if (event.role == EventRole::lost_notify) {
    return std::none_of(findings_.begin(), findings_.end(),
                        [&](const Event& finding) { return missed_notify(finding) == &event; });
  }
  const bool is_plain = event.role == EventRole::notable && event.object.kind != Origin::Kind::none;
  return event.role == EventRole::routine || (is_plain && places_.at(event.stack).is_bookkeeping &&
                                              !std::string_view(event.action).ends_with("STALE"));
}

std::size_t Story::folded_from(std::size_t first, std::uint64_t end_position) const {
  const auto call_of = [&](const Event& event) -> std::optional<std::string> {
    const Place place = places_.at(event.stack);
    const bool stands_out =
        event.role != EventRole::routine && (event.object.kind == Origin::Kind::none ||
                                             std::string_view(event.action).ends_with("STALE"));
    if (!place.is_folded || stands_out) return std::nullopt;
    return place.library_call.empty() ? "" : place.text();
  };
  const Event& start = events_[first];
  const std::optional<std::string> call = call_of(start);
  std::size_t count = 0;
  for (; call && first + count < events_.size(); ++count) {
    const Event& event = events_[first + count];
    if (event.thread != start.thread || event.position != start.position + count ||
        event.position >= end_position || call_of(event) != call) {
      break;
    }
  }
  return count;
}

std::vector<model::Step> Story::steps() {
  std::vector<model::Step> steps;
  const auto add = [&](const Event& event, const char* prefix, bool routine) {
    const SourceLine line = places_.at(event.stack).line();
    steps.push_back(
        {event.thread, prefix + sentence(event), line.short_file(), line.line, "", routine});
  };
  const auto add_finding = [&](const Event& event) {
    const bool is_first = event.role == EventRole::earlier_access;
    add(event,
        event.role == EventRole::stuck ? "STUCK: "
        : is_first                     ? "FIRST: "
                                       : "FAILS: ",
        false);
  };
  auto finding = findings_.begin();
  for (std::size_t index = 0; index < events_.size();) {
    const Event& event = events_[index];
    // What follows a failure is only the program's clean-up.
    if (!findings_.empty() && findings_.back().role == EventRole::failure &&
        event.position > findings_.back().position)
      break;
    for (; finding != findings_.end() && finding->position <= event.position; ++finding)
      add_finding(*finding);
    if (const auto missing = event.position - (index != 0 ? events_[index - 1].position + 1 : 0))
      steps.push_back({event.thread, "... " + std::to_string(missing) + " steps", "", 0, ""});
    const std::size_t folded =
        folded_from(index, finding != findings_.end() ? finding->position : ~std::uint64_t{0});
    if (std::string_view(event.action) == "is preempted" && !steps.empty())
      steps.back().routine = false;
    add(event, "", is_routine(event));
    index += std::max<std::size_t>(folded, 1);
    if (folded != 0) name_as_call(steps.back(), places_.at(event.stack).library_call, folded);
  }
  std::for_each(finding, findings_.end(), add_finding);
  return steps;
}

/// The last notification of what it waits for, unless it has had that one, or been busy since.
const Event* Story::missed_notify(const Event& stuck) const {
  if (stuck.role != EventRole::stuck || stuck.object.kind == Origin::Kind::none) return nullptr;
  for (auto event = events_.rbegin(); event != events_.rend(); ++event) {
    if (event->role != EventRole::notify && event->role != EventRole::lost_notify) continue;
    if (event->thread == stuck.thread || event->other == stuck.thread) return nullptr;
    if (event->object.address == stuck.object.address) return &*event;
  }
  return nullptr;
}

std::string Story::explain_missed_notify(const Event& stuck) const {
  const Event* const notify = missed_notify(stuck);
  if (notify == nullptr) return "";
  const bool slept_later =
      std::any_of(notify, events_.data() + events_.size(), [&](const Event& event) {
        return event.role == EventRole::sleep && event.thread == stuck.thread;
      });
  return "\n  the last notification, by " + thread_name(notify->thread) + " at " +
         places_.at(notify->stack).line().text() +
         (slept_later || notify->other == nobody
              ? ", came too early: " + thread_name(stuck.thread) + " was not waiting yet"
              : ", woke " + thread_name(notify->other) + " instead");
}

std::string Story::explain_library_bug(const Event& stuck) const {
  const auto sleep = std::find_if(events_.rbegin(), events_.rend(), [&](const Event& event) {
    return event.role == EventRole::sleep && event.thread == stuck.thread;
  });
  if (stuck.role != EventRole::stuck || sleep == events_.rend() || sleep->value <= 0 ||
      !places_.at(stuck.stack).library_call.starts_with("std::counting_semaphore")) {
    return "";
  }
  return "\n  it went to sleep on a count above 0, which is libstdc++'s fault (GCC bug 104928); "
         "-D_GLIBCXX_USE_POSIX_SEMAPHORE avoids it";
}

std::string Story::with_callers(const Event& event) {
  constexpr std::size_t most_callers = 3;
  const Place place = places_.at(event.stack);
  std::string text = thread_name(event.thread) + ' ' + sentence(event);
  if ((event.role == EventRole::stuck || place.is_folded) && !place.library_call.empty()) {
    text += ", in " + place.library_call + "()";
  }
  for (std::size_t index = 0; index < std::min(place.lines.size(), most_callers + 1); ++index) {
    text += (index == 0 ? " at " : ", from ") + place.lines[index].text();
  }
  return '\n' + text;
}

std::string Story::explain_ending() {
  constexpr std::size_t most_findings = 12;
  std::string text;
  std::set<Address> blocks;
  std::string allocations;
  for (std::size_t index = 0; index < std::min(findings_.size(), most_findings); ++index) {
    const Event& finding = findings_[index];
    text += with_callers(finding);
    text += explain_missed_notify(finding) + explain_library_bug(finding);
    const Origin& object = finding.object;
    if (object.kind == Origin::Kind::heap && blocks.insert(object.block).second) {
      allocations += '\n' + names_[object.address] + " is in a block allocated at " +
                     places_.at(object.allocation).line().text();
    }
  }
  if (findings_.size() > most_findings)
    text += "\nand " + std::to_string(findings_.size() - most_findings) + " more threads";
  return text + allocations;
}

std::string Story::stopping_place() const {
  if (findings_.empty()) return "";
  std::string text;
  for (const Event& finding : findings_)
    text += '\n' + thread_name(finding.thread) + " is " + places_.at(finding.stack).text();
  return text;
}

std::string Story::entropy() const {
  if (entropy_.stack == 0) return "";
  return std::string(entropy_.action) + " at " + places_.at(entropy_.stack).line().text();
}

std::string Story::difference_from(const Story& other) const {
  const auto step_at = [](const Story& story, std::size_t index) -> std::string {
    if (index >= story.events_.size()) return "the program ends";
    const Event& event = story.events_[index];
    const Place place = story.places_.at(event.stack);
    return thread_name(event.thread) +
           (place.library_call.empty() ? std::string(" ") + event.action
                                       : " calls " + place.library_call + "()") +
           (place.lines.empty() ? "" : " at " + place.line().text());
  };
  for (std::size_t index = 0; index < std::max(events_.size(), other.events_.size()); ++index) {
    if (step_at(*this, index) == step_at(other, index)) continue;
    return "\nin one run " + step_at(*this, index) + "\nin another " + step_at(other, index);
  }
  return "";
}

}  // namespace ctlpool::check
