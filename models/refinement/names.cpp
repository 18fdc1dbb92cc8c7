// SPDX-License-Identifier: MIT
#include "names.hpp"

#include <algorithm>

#include "twin/admission.hpp"

namespace ctlpool::model {
namespace {

std::string told(std::string_view verb, std::uint64_t name) {
  return std::string(verb) + " task " + std::to_string(name);
}

}  // namespace

TaskNames::Debt TaskNames::debt_of(std::string_view action, std::uint64_t choice,
                                   const spec::State& state, const spec::Thread& thread) {
  if (action == "AdmitReadWord") {
    return {"submits", thread.plan.empty() ? static_cast<spec::Small>(choice) : thread.now().task};
  }
  if (action == "Refuse") return {"refuses", thread.now().task};
  if (action == "Poll") return {"takes", state.queue[0]};
  if (action == "Evict") return {"evicts", state.queue[0]};
  const bool accepts = action == "ClaimSleeper" ||
                       (action == "Offer" && choice == spec::admission::accepted) ||
                       (action == "StartThread" && thread.now().why == spec::Why::task);
  return accepts ? Debt{"accepts", thread.plan[0].task} : Debt();
}

TaskNames::Objection TaskNames::step(unsigned thread, std::string_view action, std::uint64_t choice,
                                     const spec::State& state, spec::Small role) {
  const spec::Thread& me = state.threads[role];
  if (const Known& task = tasks_[me.now().task]; action == "TaskDone" && !task.has_started) {
    return "TaskDone, but nobody " + told("starts", task.name);
  }
  if (me.plan.empty() && (action == "AdmitReadWord" || action == "RoomJoin"))
    tasks_.at(choice) = {};
  const Debt debt = debt_of(action, choice, state, me);
  if (debt.task == 0) return {};
  debts_.at(thread).push_back(debt);
  return {};
}

TaskNames::Objection TaskNames::tell(unsigned thread, std::string_view verb, std::uint64_t name) {
  auto& debts = debts_.at(thread);
  if (debts.empty()) return told(verb, name) + " without a step that does so";
  const Debt debt = debts.back();
  debts.pop_back();
  if (verb == "submits") {
    if (std::ranges::find(accepted_, name) != accepted_.end()) {
      return told(verb, name) + ", which has been accepted already";
    }
    // One that waits for room must go on with the same task.
    if (tasks_[debt.task].name == 0) tasks_[debt.task].name = name;
  }
  if (verb == "accepts") accepted_.push_back(name);
  return compare(verb, name, debt);
}

TaskNames::Objection TaskNames::start(std::uint64_t name, const spec::Todo& next) {
  if (next.at != spec::At::task_done) return told("starts", name) + " where the spec starts none";
  if (tasks_[next.task].has_started) return told("starts", name) + " in the middle of a task";
  tasks_[next.task].has_started = true;
  return compare("starts", name, {"starts", next.task});
}

TaskNames::Objection TaskNames::finish() const {
  for (const auto& debts : debts_) {
    if (debts.empty()) continue;
    return "the trace ends, and nobody " + told(debts.back().verb, tasks_[debts.back().task].name);
  }
  return {};
}

TaskNames::Objection TaskNames::compare(std::string_view verb, std::uint64_t name,
                                        Debt debt) const {
  if (verb == debt.verb && name == tasks_[debt.task].name) return {};
  return told(verb, name) + ", but the spec " + told(debt.verb, tasks_[debt.task].name);
}

}  // namespace ctlpool::model
