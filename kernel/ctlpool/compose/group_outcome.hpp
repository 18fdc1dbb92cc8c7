// SPDX-License-Identifier: MIT
// Whether a group is cancelled, and with what error, from one wait to the next.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

#include "../base/stop.hpp"
#include "../base/subject.hpp"
#include "../core/os/compiler.hpp"

namespace ctlpool::detail {

template <class Sync>
class GroupOutcome {
  using Lock = typename Sync::Lock;

 public:
  [[nodiscard]] bool is_cancelled() const noexcept { return is_cancelled_.load(); }

  /// Returns how many failures waits have reported so far, for conclude().
  [[nodiscard]] std::uint64_t begin_wait() const noexcept {
    const std::uint64_t failures = failures_.load();
    subject.step("Group.BeginWait", failures);
    return failures;
  }

  /// Keeps the first `error`. Returns whether it was not cancelled already.
  [[nodiscard]] bool cancel(const std::exception_ptr& error) noexcept {
    const Lock lock(mutex_);
    if (!state_.read().error) state_.write().error = error;
    const bool is_first = !is_cancelled_.exchange(true);
    subject.step(error ? "Group.Fail" : "Group.Cancel", is_first);
    return is_first;
  }

  void request_stop() noexcept {
    Lock lock(mutex_);
    if (!state_.read().stop || !is_cancelled()) return;
    StopSource source = state_.read().stop->source;
    lock.unlock();
    source.request_stop();
  }

  /// For a task that takes one. It also stops at `of_pool`.
  [[nodiscard]] StopToken token(const StopToken& of_pool) {
    const Lock lock(mutex_);
    std::unique_ptr<Stop>& stop = state_.write().stop;
    if (!stop) {
      stop = std::make_unique<Stop>(of_pool);
      if (is_cancelled()) stop->source.request_stop();  // it has no callback yet
    }
    return stop->source.get_token();
  }

  /// Once the tasks have ended: makes the group as new, and returns what the wait must throw. That
  /// includes a failure which another waiter has reported since this one read `failures_before`.
  [[nodiscard]] std::exception_ptr conclude(std::uint64_t failures_before) noexcept {
    const bool needs_reset = is_cancelled();
    subject.step("Group.ReadCancelled", needs_reset);
    State old;  // destroyed after the lock
    if (needs_reset) {
      const Lock lock(mutex_);
      old = reset(lock);
    }
    const bool has_failed = failures_.load() != failures_before;
    subject.step("Group.ReadFailures", has_failed);
    return has_failed ? last_failure() : nullptr;
  }

  [[nodiscard]] std::exception_ptr last_failure() noexcept {
    const Lock lock(mutex_);
    return reported_.read();
  }

  CTLPOOL_NO_UNIQUE_ADDRESS const Subject<Sync> subject{"group"};

 private:
  struct PassOn {
    StopSource source;
    void operator()() noexcept { source.request_stop(); }
  };

  struct Stop {
    explicit Stop(const StopToken& of_pool) : on_shutdown_now(of_pool, PassOn{source}) {}

    StopSource source;
    StopCallback<PassOn> on_shutdown_now;
  };

  struct State {
    std::exception_ptr error;
    std::unique_ptr<Stop> stop;
  };

  /// The failure is counted first, so a waiter that finds the group as new also finds that.
  State reset(const Lock& /*held*/) noexcept {
    // If another waiter has been here, any stop source is that of newer tasks.
    State old = is_cancelled() ? std::exchange(state_.write(), {}) : State();
    const bool has_error = old.error != nullptr;
    if (has_error) {
      std::swap(old.error, reported_.write());
      failures_.fetch_add(1);
    }
    subject.step("Group.Report", has_error);
    is_cancelled_.store(false);
    subject.step("Group.Reset");
    return old;
  }

  typename Sync::template Atomic<bool> is_cancelled_{false};  // these two are written under mutex_
  typename Sync::template Atomic<std::uint64_t> failures_{0};
  typename Sync::Mutex mutex_;
  typename Sync::template Guarded<State> state_;  // guarded by mutex_, like the next
  typename Sync::template Guarded<std::exception_ptr> reported_;
};

}  // namespace ctlpool::detail
