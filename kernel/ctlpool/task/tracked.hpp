// SPDX-License-Identifier: MIT
#pragma once

#include <exception>

#include "../base/counter.hpp"
#include "../base/errors.hpp"
#include "../base/stop.hpp"

namespace ctlpool::detail {

/// What a pool sees of a task that has a future. The future can decide the task's fate while it is
/// still queued, so whoever takes it from the queue must win it first. An entry whose task
/// somebody else has won is a *husk*.
class Tracked {
 public:
  Tracked() = default;
  Tracked(const Tracked&) = delete;
  Tracked& operator=(const Tracked&) = delete;

  /// Whether somebody has won it already.
  [[nodiscard]] virtual bool is_spent() const noexcept = 0;

  /// Each wins it for a worker: one that holds its entry, or one that waits for it.
  [[nodiscard]] virtual bool begin() noexcept = 0;
  [[nodiscard]] virtual bool begin_early() noexcept = 0;

  /// The winner calls these in turn, the last only if finish() returns true. For a task that runs
  /// once, finish() runs none of the user's code, and nor does release_entry().
  [[nodiscard]] virtual std::exception_ptr run_body(const StopToken& token) noexcept = 0;
  virtual void conclude() noexcept = 0;
  [[nodiscard]] virtual bool finish() noexcept = 0;
  virtual void tell_followers() noexcept = 0;

  /// Wins it for somebody outside the pool, who may call run_disowned(), or drop it.
  virtual bool disown() noexcept = 0;
  virtual void run_disowned(const StopToken& token) noexcept = 0;

  /// Cancels it unless it has begun or is cancelled, and says whether it did. If so, a `tally`
  /// goes up before anyone can see that.
  virtual bool try_drop(CancelReason reason, const std::exception_ptr& cause,
                        Counter* tally) noexcept = 0;
  void drop(CancelReason reason, const std::exception_ptr& cause) noexcept {
    try_drop(reason, cause, nullptr);
  }

  /// Gives up the queue entry's reference.
  virtual void release_entry() noexcept = 0;

 protected:
  ~Tracked() = default;
};

}  // namespace ctlpool::detail
