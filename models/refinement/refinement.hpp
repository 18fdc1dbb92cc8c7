// SPDX-License-Identifier: MIT
// Has the spec follow a model's pool, step by step, on every execution.
#pragma once

#include <cstddef>
#include <ctlpool/exec/options.hpp>

#include "shape.hpp"

namespace ctlpool::model {

/// Call it just before making the scenario's one ThreadPool. The spec has neither the priority
/// queue, for which this does nothing, nor a purge that removes a task, nor allocation failure.
inline void refine(const Options& options) {
  if (options.queue.kind() == Queue::Kind::priority) return;
  const auto sizing = ctlpool::detail::sizing_of(options);
  refine(PoolShape{.core = sizing.core,
                   .max = sizing.max,
                   .core_timeout = sizing.core_timeout,
                   .capacity = options.queue.capacity(),
                   .threads_first = options.growth == Growth::threads_first,
                   .names_tasks = !options.measure_time});
}

}  // namespace ctlpool::model
