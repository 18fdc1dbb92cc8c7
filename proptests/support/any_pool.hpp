// SPDX-License-Identifier: MIT
// Ways to run one test again, on other pools and from other threads.
#pragma once

#include "catch.hpp"
#include "harness.hpp"

namespace test {

inline Options any_pool() {
  return {.core_size = GENERATE(1U, 3U),
          .queue = GENERATE(Queue::unbounded(), Queue::bounded(1), Queue::handoff())};
}

/// Calls `body` on this thread, or in a second run on a worker.
inline void anywhere(ThreadPool& pool, const Action& body) {
  GENERATE(false, true) ? pool.submit(body).get() : body();
}

}  // namespace test
