// SPDX-License-Identifier: MIT
#pragma once

#include <exception>

#include "counter.hpp"
#include "errors.hpp"
#include "stop.hpp"

namespace ctlpool::detail {

/// What a pool sees of a task that has a future. The future can settle the task's fate while it is
/// still queued, so whoever takes it from the queue must win it first.
class Tracked {
 public:
  Tracked() = default;
  Tracked(const Tracked&) = delete;
  Tracked& operator=(const Tracked&) = delete;

  /// Whether somebody has won it already, which leaves only a husk in the queue.
  [[nodiscard]] virtual bool is_spent() const noexcept = 0;

  /// Wins it for a worker, which then calls run_body() and finish().
  [[nodiscard]] virtual bool begin() noexcept = 0;
  [[nodiscard]] virtual std::exception_ptr run_body(const StopToken& token) noexcept = 0;
  virtual void finish() noexcept = 0;

  /// Wins it for somebody outside the pool, who may call run_disowned(), or drop it.
  virtual bool disown() noexcept = 0;
  virtual void run_disowned(const StopToken& token) noexcept = 0;

  /// Cancels it unless it is spent. `tally` counts it before any waiter wakes.
  virtual bool drop(CancelReason reason, const std::exception_ptr& cause,
                    Counter* tally) noexcept = 0;

  /// Gives up the queue entry's reference.
  virtual void release_entry() noexcept = 0;

 protected:
  ~Tracked() = default;
};

}  // namespace ctlpool::detail
