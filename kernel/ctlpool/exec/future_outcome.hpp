// SPDX-License-Identifier: MIT
// The half of a future's state that its handles see: how the task ended.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>

#include "../base/errors.hpp"
#include "../base/ref.hpp"
#include "../base/subject.hpp"
#include "../core/os/compiler.hpp"
#include "waitable.hpp"

namespace ctlpool::detail {

/// future_core.hpp draws the steps between them.
enum class Phase : std::uint8_t {
  queued,
  disowned,
  running,
  running_outside,
  last_run,
  settling,
  done,
  cancelled,
};

struct Ending {
  Phase phase = Phase::running;  // until the end is known
  CancelReason reason = CancelReason::cancelled;
  std::exception_ptr error = nullptr;  // the task's own, or the cause of its cancellation
};

/// Starts with two owners: the queue entry, and the Future handles together.
template <class Sync>
class FutureOutcome : public Waitable<Sync> {
 public:
  explicit FutureOutcome(Ref<PoolLink<Sync>> link, Phase first = Phase::queued)
      : Waitable<Sync>(std::move(link), 2, Subject<Sync>("future")), phase_(first) {
    subject_.step("Future.New", first);
  }

  [[nodiscard]] Phase phase() const noexcept { return phase_.load(); }
  [[nodiscard]] bool is_over() const noexcept final { return phase() >= Phase::done; }

  /// Whether the calling thread is in the middle of running or cancelling this very task.
  [[nodiscard]] bool is_held_here() const noexcept final {
    return holder_.load(std::memory_order_relaxed) == this->link().thread_identity();
  }

  /// Like phase(), but the thread that is destroying the captures knows the end already.
  [[nodiscard]] Phase phase_seen_here() const noexcept {
    const Phase seen = phase();
    return seen < Phase::done && is_held_here() ? ending_.read().phase : seen;
  }

  /// These three require that phase_seen_here() is an end.
  CTLPOOL_NOINLINE void throw_unless_value() const {
    const Ending& ending = ending_.read();
    if (ending.phase == Phase::cancelled) raise(CancelledError(ending.reason, ending.error));
    if (ending.error) std::rethrow_exception(ending.error);
  }

  [[nodiscard]] bool has_value() const noexcept {
    return ending_.read().phase == Phase::done && !ending_.read().error;
  }
  [[nodiscard]] const Ending& ending() const noexcept { return ending_.read(); }

  /// Whether the caller's is the only one.
  [[nodiscard]] bool has_one_handle() const noexcept { return handles_.load() / handle == 1; }

  void add_handle() noexcept { handles_.fetch_add(handle); }

  /// The result goes with the last handle, not with a worker that lets go a moment later. Else its
  /// destructor would run at a time, and on a thread, that the user cannot know.
  CTLPOOL_NOINLINE void drop_handle() noexcept {
    const std::uint32_t left = handles_.fetch_sub(handle) - handle;
    if (left == sealed) destroy_result();
    if (left < handle) this->release();
  }

 protected:
  using Waitable<Sync>::subject_;

  virtual void destroy_value() noexcept = 0;

  /// A read that performs the named spec action.
  [[nodiscard]] Phase phase(const char* action) const noexcept {
    const Phase seen = phase();
    subject_.step(action, seen);
    return seen;
  }

  /// By whoever has won the task. Relaxed, as a thread only ever asks whether it is the holder.
  void hold(bool is_held = true) noexcept {
    holder_.store(is_held ? this->link().thread_identity() : nullptr, std::memory_order_relaxed);
  }

  /// Once the ending is final. It is the last step that can run the user's code.
  CTLPOOL_NOINLINE void seal() noexcept {
    if (handles_.fetch_or(sealed) == 0) destroy_result();
  }

  void publish(Phase end) noexcept {
    phase_.store(end);
    subject_.step("Future.Publish", end);
  }

  typename Sync::template Atomic<Phase> phase_;
  typename Sync::template Guarded<Ending> ending_;  // written by whoever won the task

 private:
  static constexpr std::uint32_t sealed = 1;
  static constexpr std::uint32_t handle = 2;

  void destroy_result() noexcept {
    destroy_value();
    ending_.write().error = nullptr;
  }

  typename Sync::template Atomic<std::uint32_t> handles_{handle};
  typename Sync::template Atomic<const void*> holder_{nullptr};
};

}  // namespace ctlpool::detail
