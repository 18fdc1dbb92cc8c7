// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "adapter.hpp"

namespace conformance {

/// One round of a race. Its waits have no time limit: a lost task or wake-up is a hang, which
/// isolate() reports.
struct Scenario {
  std::string_view name;
  std::string_view promise;
  std::set<Feature> needs;
  std::string_view needs_in_words;
  void (*play)(const Adapter&);
};

const std::vector<Scenario>& scenarios();

/// Replays as much of the JDK's traces as the adapter supports, and says how much that was.
std::string replay_traces(const Adapter& adapter, std::chrono::milliseconds patience);

}  // namespace conformance
