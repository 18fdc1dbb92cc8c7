// SPDX-License-Identifier: MIT
// Usage: CHECK only|all-but [HEADER FUNCTION]... Runs that check with those functions of the kernel
// weakened, or with all the others.
#include <string_view>

#include "checker_seam.hpp"

namespace ctlpool::weak {
namespace {

char** named = nullptr;  // ends with a null
bool weakens_the_named = true;

// The checker must not take this bookkeeping for the program's, so it calls nothing.
[[gnu::no_sanitize_thread]] bool ends_with(const char* text, const char* end,
                                           char before) noexcept {
  for (const char* start = text; *start != '\0'; ++start) {
    if (start != text && start[-1] != before) continue;
    int same = 0;
    while (end[same] != '\0' && end[same] == start[same]) ++same;
    if (end[same] == '\0' && (start[same] == '\0' || start[same] == '<')) return true;
  }
  return false;
}

}  // namespace

[[gnu::no_sanitize_thread, gnu::noinline]] bool is_weakened(const char* file,
                                                            const char* function) noexcept {
  if (!ends_with(file, "hpp", '.')) return false;  // one of a check's own atomics
  for (char** one = named; *one != nullptr; one += 2) {
    if (ends_with(function, one[1], ' ') && ends_with(file, one[0], '/')) return weakens_the_named;
  }
  return !weakens_the_named;
}

}  // namespace ctlpool::weak

int main(int /*count*/, char** arguments) {
  ctlpool::weak::weakens_the_named = std::string_view(arguments[2]) == "only";
  ctlpool::weak::named = arguments + 3;
  ctlpool::weak::checks.at(arguments[1])();
}
