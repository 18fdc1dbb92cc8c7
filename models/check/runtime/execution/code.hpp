// SPDX-License-Identifier: MIT
// Whose code is at an address. The supervisor fills this in before the first execution.
#pragma once

#include <array>
#include <span>

#include "../channel.hpp"

namespace ctlpool::check {

enum class Author : std::uint8_t { program, prebuilt, cpp_library, c_library, loader, checker };

struct Mapping {
  Address start;
  Address end;
  Author author;
  bool is_code;  ///< Or else writable data.
  const char* name;
};

inline constinit std::span<const Mapping> mappings;

/// Code that was loaded later counts as the program's.
[[nodiscard]] inline Author author_of(Address pc) {
  for (const Mapping& mapping : mappings) {
    if (pc >= mapping.start && pc < mapping.end) return mapping.author;
  }
  return Author::program;
}

}  // namespace ctlpool::check
