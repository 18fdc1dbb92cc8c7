// SPDX-License-Identifier: MIT
// For programs that must build where Catch2 cannot.
#pragma once

#include <cstdio>
#include <cstdlib>

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", claim);
  std::abort();
}
