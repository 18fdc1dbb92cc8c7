// SPDX-License-Identifier: MIT
#include "story.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include "modules.hpp"

namespace ctlpool::check {
namespace {

using EventRole = Event::Role;

std::string thread_name(unsigned thread) {
  return thread == 0 ? "main" : "thread " + std::to_string(thread);
}

std::vector<Event> traced_events(const Channel& shared) {
  const std::uint64_t end = shared.plan.traces ? shared.result.event_count : 0;
  const std::uint64_t first =
      std::max(shared.plan.first_traced_event, end - std::min<std::uint64_t>(end, max_events));
  std::vector<Event> events;
  for (std::uint64_t position = first; position < end; ++position) {
    events.push_back(shared.events[position % max_events]);
  }
  return events;
}

}  // namespace

Story::Story(const Channel& shared)
    : thread_count_(shared.result.threads),
      events_(traced_events(shared)),
      findings_(shared.findings.begin(), shared.findings.begin() + shared.result.finding_count),
      entropy_(shared.result.entropy),
      places_(shared, stacks_in_use()) {}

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

const Variables& Story::variables_at(Address address) {
  const Module module = module_at(address);
  const std::string path = module.kind == Module::Kind::program ? module.path : "/dev/null";
  return variables_.try_emplace(path, path, module.base).first->second;
}

std::string Story::variable_name(const Origin& origin) {
  if (origin.kind == Origin::Kind::global)
    return variables_at(origin.address).global_at(origin.address);
  for (const Local& local : origin.locals) {
    if (local.function == 0) break;
    const Variables& variables = variables_at(local.function);
    std::string name = origin.kind == Origin::Kind::stack
                           ? variables.local_at(local)
                           : variables.member_through(local, origin.address);
    if (!name.empty()) return name;
  }
  return "";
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
  for (const Event& event : events_) {
    for (; finding != findings_.end() && finding->position <= event.position; ++finding)
      add_finding(*finding);
    add(event, "", is_routine(event));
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
  if (event.role == EventRole::stuck && !place.library_call.empty()) {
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
  const Place place = places_.at(findings_.back().stack);
  return '\n' + thread_name(findings_.back().thread) + " is" +
         (place.library_call.empty() ? "" : " in " + place.library_call + "()") + " at " +
         place.line().text();
}

std::string Story::entropy() const {
  if (entropy_.stack == 0) return "";
  return std::string(entropy_.action) + " at " + places_.at(entropy_.stack).line().text();
}

bool Story::has_early_timeout() const {
  return std::any_of(events_.begin(), events_.end(),
                     [](const Event& event) { return event.role == EventRole::early_timeout; });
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
