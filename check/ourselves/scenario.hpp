// SPDX-License-Identifier: MIT
#pragma once

#undef NDEBUG
#include <cassert>
#include <cstddef>
#include <ctlpool/ctlpool.hpp>
#include <map>
#include <string>

namespace ourselves {

inline std::map<std::string, void (*)()> scenarios;

inline ctlpool::Options sized(std::size_t workers) {
  ctlpool::Options options;
  options.core_size = workers;
  options.max_size = workers;
  return options;
}

}  // namespace ourselves

/// CMakeLists.txt reads the bound and the promises.
#define SCENARIO(name, preemptions, promises)                                     \
  void name();                                                                    \
  const bool name##_is_listed = ourselves::scenarios.emplace(#name, name).second; \
  void name()
