// SPDX-License-Identifier: MIT
// The program and its libraries. An execution has them where the supervisor has them.
#pragma once

#include <string>
#include <vector>

#include "../channel.hpp"

namespace ctlpool::check {

struct Module {
  enum class Kind : std::uint8_t { unknown, checker, system, program };
  Kind kind = Kind::unknown;
  std::string path;
  Address base = 0;
  std::string symbol;  ///< The exported function at the address that was asked about, if any.
};

[[nodiscard]] Module module_at(Address address);
/// The libraries, other than the system's, that were not compiled for the checker.
[[nodiscard]] std::vector<std::string> uninstrumented_libraries();

}  // namespace ctlpool::check
