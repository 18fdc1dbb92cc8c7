// SPDX-License-Identifier: MIT
// A pool's options without the kernel's types, so that one build of the tracker serves any kernel.
#pragma once

#include <cstddef>

namespace ctlpool::model {

struct PoolShape {
  std::size_t core = 0;
  std::size_t max = 1;
  bool core_timeout = false;
  std::size_t capacity = 0;
  bool threads_first = false;
  bool names_tasks = true;
};

void refine(const PoolShape& shape);

}  // namespace ctlpool::model
