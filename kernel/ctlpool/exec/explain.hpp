// SPDX-License-Identifier: MIT
#pragma once

#include <exception>
#include <string>

#include "options.hpp"

namespace ctlpool {

/// What may surprise in a ThreadPool with these options, one line each; empty if nothing does.
/// For invalid options it is the constructor's error.
[[nodiscard]] inline std::string explain(const Options& options) {
  const detail::Sizing sizing = detail::sizing_of(options);
  std::string traps;
  const auto say_if = [&traps](bool applies, const std::string& trap) {
    if (applies) traps.append(trap).append("\n");
  };
  if (const std::exception_ptr invalid = detail::capture([&] {
        (void)detail::settings_of(options);
        (void)sizing.validated();
      })) {
    detail::with_description(invalid, [&](const char* text) { say_if(true, text); });
    return traps;
  }

  const Queue::Kind kind = options.queue.kind();
  const bool is_unbounded =
      options.queue == Queue::unbounded() || options.queue == Queue::priority();
  const std::size_t usual = sizing.validated().core_or_one();
  const bool grows_late = options.growth == Growth::queue_first && sizing.max > usual;
  const auto policy_is = [&](Rejection policy) {
    return !options.rejection_handler && options.rejection == policy;
  };

  say_if(grows_late && is_unbounded, "max_size " + std::to_string(sizing.max) +
                                         " is unreachable: an unbounded queue never " +
                                         "fills, so the pool stays at " + std::to_string(usual) +
                                         ". Bound the queue, or use Growth::threads_first.");
  say_if(grows_late && !is_unbounded && kind != Queue::Kind::handoff,
         "The pool grows beyond " + std::to_string(usual) + " only once " +
             std::to_string(options.queue.capacity()) +
             " tasks are queued, and a new worker's task overtakes them. Growth::threads_first "
             "grows before it queues.");
  say_if(is_unbounded && (options.rejection_handler || options.rejection != Rejection::abort),
         "The rejection policy never applies before shutdown: an unbounded queue takes every "
         "task, until memory runs out.");
  say_if(sizing.max > 10000 && (kind == Queue::Kind::handoff || !grows_late),
         "A burst of slow tasks can start up to " + std::to_string(sizing.max) +
             " threads. Lower max_size to what the machine can hold.");
  say_if(kind == Queue::Kind::handoff && policy_is(Rejection::discard_oldest),
         "A hand-off queue has no oldest task, so discard_oldest discards the new one.");
  say_if(!is_unbounded && (policy_is(Rejection::discard) || policy_is(Rejection::discard_oldest)),
         "A discarded task from execute() leaves no trace but in stats(). One from submit() "
         "cancels its future.");
  say_if(!is_unbounded && policy_is(Rejection::block),
         "If every worker blocks submitting to this same pool, the last runs its task itself, "
         "inside the call and ahead of the queue.");
  say_if(options.rejection_handler && options.rejection != Rejection::abort,
         "rejection is ignored, because rejection_handler replaces it.");
  say_if(sizing.keep_alive.count() == 0 && sizing.max > sizing.core,
         "With keep_alive 0, a worker above core_size ends as soon as it is idle, so threads are "
         "started again and again.");
  return traps;
}

}  // namespace ctlpool
