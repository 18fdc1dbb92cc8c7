// SPDX-License-Identifier: MIT
#pragma once

#undef NDEBUG
#include <cassert>
#include <cstddef>
#include <ctlpool/ctlpool.hpp>
#include <latch>
#include <map>
#include <string_view>

namespace ourselves {

inline std::map<std::string_view, void (*)()> scenarios;

inline ctlpool::Options sized(std::size_t workers) {
  ctlpool::Options options;
  options.core_size = workers;
  options.max_size = workers;
  return options;
}

inline void wait_for_stop(const std::stop_token& stop) {
  std::latch stopped(1);
  const std::stop_callback on_stop(stop, [&] { stopped.count_down(); });
  stopped.wait();
}

}  // namespace ourselves

/// CMakeLists.txt reads the bound and the promises. A name that ends in "_under_faults" gets
/// --faults 1.
#define SCENARIO(name, preemptions, promises)                                     \
  void name();                                                                    \
  const bool name##_is_listed = ourselves::scenarios.emplace(#name, name).second; \
  void name()
