// SPDX-License-Identifier: MIT
// What the checks need of ctlpool's own checker, under which threads and locks are the real ones.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctlpool/core/sync.hpp>
#include <map>
#include <string_view>
#include <thread>

namespace ctlpool::weak {

inline std::map<std::string_view, void (*)()> checks;

inline void expect(bool holds, const char* message) noexcept {
  if (holds) return;
  std::fprintf(stderr, "%s\n", message);
  std::abort();
}

/// As main() was told.
bool is_weakened(const char* file, const char* function) noexcept;

struct Seam : StdSync {
  /// The checker takes a spin for a wait.
  static void yield(unsigned /*round*/) noexcept {}

  [[nodiscard]] static void* allocate_block(std::size_t bytes) noexcept {
    return std::malloc(bytes);
  }
  static void free_block(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
};

/// Runs each on a thread of its own, and joins them.
template <class First, class... Others>
void race(First first, Others... others) {
  std::thread thread(first);
  if constexpr (sizeof...(others) != 0) race(others...);
  thread.join();
}

}  // namespace ctlpool::weak

#define CHECK(name)                                                 \
  void name();                                                      \
  const bool name##_is_listed = checks.emplace(#name, name).second; \
  void name()
