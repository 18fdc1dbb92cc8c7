// SPDX-License-Identifier: MIT
// Options for the usual shapes of pool. Change any field before making the pool.
#pragma once

#include <cstddef>

#include "../core/word.hpp"
#include "options.hpp"

namespace ctlpool::presets {

/// `threads` workers over an unbounded queue.
[[nodiscard]] inline Options fixed(std::size_t threads) {
  return {.core_size = threads, .max_size = threads};
}

/// One worker, so tasks run one at a time, in order.
[[nodiscard]] inline Options single_thread() { return fixed(1); }

/// A worker for every task that finds none idle. Idle ones end after a minute.
[[nodiscard]] inline Options cached() {
  return {.core_size = 0, .max_size = CtlWord::max_count, .queue = Queue::handoff()};
}

/// For blocking work: grows from nothing to `max_threads`, then queues, then rejects.
[[nodiscard]] inline Options bounded_elastic(std::size_t max_threads, std::size_t queue_capacity) {
  return {.core_size = 0,
          .max_size = max_threads,
          .queue = Queue::bounded(queue_capacity),
          .growth = Growth::threads_first};
}

}  // namespace ctlpool::presets
