// SPDX-License-Identifier: MIT
// A traced execution, in the user's terms.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "../../../engine/counterexample.hpp"
#include "places.hpp"

namespace ctlpool::check {

class Story {
 public:
  /// Takes what it needs from the channel of an execution that has ended.
  explicit Story(const Channel& shared, bool unfolds = false);

  [[nodiscard]] std::vector<std::string> thread_names() const;
  [[nodiscard]] std::vector<model::Step> steps();
  /// Who did what at the end, with their callers; and the notifications that came too early.
  [[nodiscard]] std::string explain_ending();
  /// Where the execution stopped, for one that could not be checked.
  [[nodiscard]] std::string stopping_place() const;
  [[nodiscard]] std::string entropy() const;
  /// The first step at which it departs from `other`, or nothing.
  [[nodiscard]] std::string difference_from(const Story& other) const;

 private:
  [[nodiscard]] std::vector<StackId> stacks_in_use() const;
  void name_objects();
  std::string sentence(const Event& event);
  std::string with_callers(const Event& event);
  [[nodiscard]] const Event* missed_notify(const Event& stuck) const;
  [[nodiscard]] std::string explain_missed_notify(const Event& stuck) const;
  [[nodiscard]] std::string explain_library_bug(const Event& stuck) const;
  /// How many events from `first` on are steps of one call of a library.
  [[nodiscard]] std::size_t folded_from(std::size_t first, std::uint64_t end_position) const;
  [[nodiscard]] bool is_routine(const Event& event) const;

  unsigned thread_count_;
  std::vector<Event> events_;
  std::vector<Event> findings_;
  Event entropy_;
  Places places_;
  std::map<Address, std::string> names_;
};

}  // namespace ctlpool::check
