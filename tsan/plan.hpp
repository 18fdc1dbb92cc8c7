// SPDX-License-Identifier: MIT
// How much to run, from the command line.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string_view>

namespace stress {

struct Plan {
  std::uint64_t tasks;
  std::size_t longest_round;
  std::uint64_t seed = std::random_device()();
};

/// Exits with status 2 on a command line that it cannot use.
inline Plan read_plan(int argc, char** argv, Plan plan) {
  for (int i = 1; i < argc; i += 2) {
    const std::string_view flag = argv[i];
    const std::string_view text = i + 1 < argc ? argv[i + 1] : "";
    std::uint64_t& value = flag == "--tasks" ? plan.tasks : plan.seed;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (flag != "--tasks" && flag != "--seed") {
      std::cerr << "unknown option '" << flag << "'\n";
    } else if (error != std::errc() || end != text.data() + text.size() || plan.tasks == 0) {
      std::cerr << flag << " needs a " << (flag == "--tasks" ? "positive" : "non-negative")
                << " whole number, not '" << text << "'\n";
    } else {
      continue;
    }
    std::cerr << "usage: " << argv[0] << " [--tasks N] [--seed S]\n";
    std::exit(2);
  }
  return plan;
}

}  // namespace stress
