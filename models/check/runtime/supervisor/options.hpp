// SPDX-License-Identifier: MIT
// The checker's options. They come in $CTLPOOL_CHECK, since the arguments are the program's own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../channel.hpp"

namespace ctlpool::check {

/// One execution, exactly.
struct Script {
  /// What draws the same choices again, where they are too many to write down.
  struct Sample {
    std::uint64_t seed;
    unsigned expected_points;
    bool unlocks_matter;
  };

  std::vector<Choice> choices;
  std::vector<Address> racy_sites;
  Address forbidden_leak = 0;
  std::optional<Sample> sample{};
  std::optional<LoopSites> of_graph{};  ///< Its choices are those of the graph search.

  [[nodiscard]] unsigned preemptions() const;
};

struct Options {
  Rules rules;
  double seconds = 10;
  std::optional<unsigned> preemptions;
  std::optional<unsigned> samples;
  unsigned seed = 1;
  unsigned jobs = 0;    ///< 0: one for each processor.
  unsigned memory = 0;  ///< In MiB, for each execution. 0: by the size of the machine.
  bool allow_leaks = false;
  bool unfold = false;
  bool only_graphs = false;
  std::optional<Script> replay;
};

/// Throws std::invalid_argument, which names the cause.
[[nodiscard]] Options parse_options(const std::string& text);
/// The options that run this execution again.
[[nodiscard]] std::string replay_options(const Rules& rules, const Script& script);

}  // namespace ctlpool::check
