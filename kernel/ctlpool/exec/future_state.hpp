// SPDX-License-Identifier: MIT
// What a task and its future share, in one allocation.
//
//   queued ----> running ----> done          Every arrow out of `queued` or `disowned` is one CAS,
//     | \           ^                        and whoever wins it settles the task's fate. That is
//     |  disowned --+                        OneFate. A periodic task also goes from `running` back
//     v    v                                 to `queued`, or, if cancel() got there first, through
//    settling ---> cancelled                 `last_run` to `cancelled`.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "../pool/errors.hpp"
#include "../pool/event_count.hpp"
#include "../pool/link.hpp"
#include "../pool/ref.hpp"
#include "../pool/stop.hpp"
#include "../pool/task.hpp"
#include "../pool/tracked.hpp"
#include "../queues/concept.hpp"

namespace ctlpool::detail {

enum class Phase : std::uint8_t { queued, disowned, running, last_run, settling, done, cancelled };

/// Lets one thread wait for whichever of several futures settles first.
template <class Sync>
struct Beacon final : RefCounted<Sync> {
  EventCount<Sync> settled;
};

/// Starts with two owners: the queue entry, and the Future handles together.
template <class Sync>
class FutureCore : public Tracked, public RefCounted<Sync> {
 public:
  explicit FutureCore(Ref<PoolLink<Sync>> link) : RefCounted<Sync>(2), link_(std::move(link)) {}

  [[nodiscard]] Phase phase() const noexcept { return phase_.load(); }
  [[nodiscard]] bool is_settled() const noexcept { return phase() >= Phase::done; }

  [[nodiscard]] virtual TimePoint next_due() const noexcept { return due_now; }

  bool cancel() noexcept {
    for (Phase seen = phase();;) {
      if (is_unrun(seen)) {
        if (!phase_.compare_exchange_strong(seen, Phase::settling)) continue;
        if (seen == Phase::queued) {
          link_->cancelled.increment();
          leave_queue();
        }
        settle_cancelled(CancelReason::cancelled, nullptr);
        return true;
      }
      if (seen != Phase::running) return false;
      if (repeats() && !phase_.compare_exchange_strong(seen, Phase::last_run)) continue;
      request_stop();
      return repeats();
    }
  }

  bool wait_until(TimePoint deadline) {
    for (unsigned round = 0; round < Sync::spin_rounds(); ++round) {
      if (is_settled()) return true;
      if (deadline != never && Sync::now() >= deadline) return false;
      Sync::pause(round);
    }
    return settled_.await([&] { return is_settled(); }, deadline);
  }

  /// On a worker of the same pool, runs the task here if it has not started. Waiting for another
  /// worker could be waiting for ever.
  void help() {
    const Presence<Sync>* presence = Presence<Sync>::in(link_.get());
    if (presence == nullptr || presence->worker == nullptr || repeats()) return;
    if (next_due() != due_now && wait_until(next_due())) return;
    if (!begin()) return;
    leave_queue();
    presence->run_now(presence->worker, *this);
  }

  /// Requires is_settled().
  [[gnu::noinline]] void throw_unless_value() const {
    const Ending& ending = ending_.read();
    if (phase() == Phase::cancelled) raise(CancelledError(ending.reason, ending.error));
    if (ending.error) std::rethrow_exception(ending.error);
  }

  [[nodiscard]] bool has_value() const noexcept {
    return phase() == Phase::done && !ending_.read().error;
  }

  /// Before the task is offered.
  void report_to(Ref<Beacon<Sync>> beacon) noexcept { beacon_ = std::move(beacon); }

  void add_handle() noexcept { handles_.fetch_add(1); }

  /// The result goes with the last handle, not with a worker that lets go a moment later. Else its
  /// destructor would run at a time, and on a thread, that the user cannot know.
  void drop_handle() noexcept {
    if (handles_.fetch_sub(1) != 1) return;
    if (is_settled()) {
      destroy_value();
      ending_.write().error = nullptr;
    }
    this->release();
  }

  [[nodiscard]] bool is_spent() const noexcept final { return phase() != Phase::queued; }
  [[nodiscard]] bool begin() noexcept final { return advance(Phase::queued, Phase::running); }
  void finish() noexcept override { publish(Phase::done); }
  bool disown() noexcept final { return advance(Phase::queued, Phase::disowned); }

  void run_disowned(const StopToken& token) noexcept final {
    if (!advance(Phase::disowned, Phase::running)) return;
    const bool threw = run_body(token) != nullptr;
    if (repeats()) return end_series(threw, CancelReason::shutdown);
    publish(Phase::done);
  }

  bool drop(CancelReason reason, const std::exception_ptr& cause, Counter* tally) noexcept final {
    for (Phase seen = phase(); is_unrun(seen);) {
      if (!phase_.compare_exchange_strong(seen, Phase::settling)) continue;
      if (tally != nullptr) tally->increment();
      settle_cancelled(reason, cause);
      return true;
    }
    return false;
  }

  void release_entry() noexcept final { this->release(); }

 protected:
  struct Ending {
    std::exception_ptr error;  // the task's own, or the cause of its cancellation
    CancelReason reason = CancelReason::cancelled;
  };

  virtual void destroy_body() noexcept = 0;
  virtual void destroy_value() noexcept = 0;
  virtual void request_stop() noexcept = 0;
  [[nodiscard]] virtual bool repeats() const noexcept { return false; }

  /// A FIFO cannot let go of one entry, so the entry stays behind as a husk.
  virtual void leave_queue() noexcept {
    link_->has_husks.store(true);
    link_->room.notify();
  }

  bool advance(Phase from, Phase to) noexcept { return phase_.compare_exchange_strong(from, to); }

  /// After a periodic task's final run.
  void end_series(bool threw, CancelReason otherwise) noexcept {
    if (!advance(Phase::running, Phase::settling)) {
      return settle_cancelled(CancelReason::cancelled, nullptr);
    }
    if (!threw) return settle_cancelled(otherwise, nullptr);
    destroy_body();
    publish(Phase::done);
  }

  const Ref<PoolLink<Sync>> link_;
  typename Sync::template Guarded<Ending> ending_;  // written by whoever won the task

 private:
  static bool is_unrun(Phase seen) noexcept { return seen <= Phase::disowned; }

  [[gnu::noinline]] void settle_cancelled(CancelReason reason,
                                          const std::exception_ptr& cause) noexcept {
    destroy_body();
    ending_.write() = {cause, reason};
    publish(Phase::cancelled);
  }

  void publish(Phase end) noexcept {
    phase_.store(end);
    settled_.notify();
    if (beacon_) beacon_->settled.notify();
  }

  typename Sync::template Atomic<Phase> phase_{Phase::queued};
  typename Sync::template Atomic<std::uint32_t> handles_{1};
  Ref<Beacon<Sync>> beacon_;
  EventCount<Sync> settled_;
};

template <class Sync, class Result>
class FutureState : public FutureCore<Sync> {
  static constexpr bool is_reference = std::is_reference_v<Result>;
  using Stored = std::conditional_t<is_reference, std::add_pointer_t<Result>,
                                    std::conditional_t<std::is_void_v<Result>, bool, Result>>;

 public:
  using FutureCore<Sync>::FutureCore;

  /// Requires has_value().
  Result take() {
    if constexpr (is_reference) {
      return static_cast<Result>(**value_.read());
    } else if constexpr (std::is_trivially_copy_constructible_v<Result>) {
      return *value_.read();
    } else if constexpr (!std::is_void_v<Result>) {
      if (is_taken_.exchange(true)) {
        raise(std::logic_error("ctlpool: an earlier get() has moved this future's value out"));
      }
      return std::move(*value_.write());
    }
  }

 protected:
  template <class Body>
  void keep_result_of(Body& body, const StopToken& token) {
    if constexpr (std::is_void_v<Result>) {
      (void)call(body, token);
    } else if constexpr (is_reference) {
      Result result = call(body, token);
      value_.write() = std::addressof(result);
    } else {
      Result result = call(body, token);
      value_.write().emplace(std::move(result));
    }
  }

 private:
  void destroy_value() noexcept final { value_.write().reset(); }

  typename Sync::template Guarded<std::optional<Stored>> value_;
  typename Sync::template Atomic<bool> is_taken_{false};
};

template <class F>
using ResultOf =
    std::remove_cv_t<decltype(call(std::declval<std::decay_t<F>&>(), std::declval<StopToken>()))>;

template <class Sync, class Result, class Body>
class FutureTask : public FutureState<Sync, Result> {
 public:
  template <class F>
  FutureTask(Ref<PoolLink<Sync>> link, F&& body) : FutureState<Sync, Result>(std::move(link)) {
    body_.write().emplace(std::forward<F>(body));
  }

  [[nodiscard]] std::exception_ptr run_body(const StopToken& pool_token) noexcept final {
    std::exception_ptr error = capture([&] {
      if constexpr (TakesToken<Body>) {
        const auto pass_on = [this]() noexcept { request_stop(); };
        const StopCallback<decltype(pass_on)> on_shutdown_now(pool_token, pass_on);
        this->keep_result_of(*body_.write(), stop_source_.get_token());
      } else {
        this->keep_result_of(*body_.write(), pool_token);
      }
    });
    if (!this->repeats()) destroy_body();
    this->ending_.write().error = error;
    return error;
  }

 private:
  struct NoStopSource {
    void request_stop() noexcept {}
  };

  void destroy_body() noexcept final { body_.write().reset(); }
  void request_stop() noexcept final { stop_source_.request_stop(); }

  typename Sync::template Guarded<std::optional<Body>> body_;
  // A std::stop_source allocates, so only a body that can use one has one.
  [[no_unique_address]] std::conditional_t<TakesToken<Body>, StopSource, NoStopSource> stop_source_;
};

}  // namespace ctlpool::detail
