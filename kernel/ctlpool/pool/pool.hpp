// SPDX-License-Identifier: MIT
// The state that a pool's threads share, and the duties that fall to more than one kind of them.
// admission.hpp has the submitter's side, worker_loop.hpp the worker's, control.hpp the owner's.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "../core/lifecycle.hpp"
#include "counter.hpp"
#include "duration.hpp"
#include "event_count.hpp"
#include "idle_workers.hpp"
#include "limits.hpp"
#include "link.hpp"
#include "settings.hpp"
#include "stop.hpp"
#include "worker_set.hpp"

namespace ctlpool::detail {

/// `Queue` meets TaskQueue, in queues/concept.hpp. The members that change often are aligned away
/// from those that every task reads.
template <class Sync, class Queue>
struct Pool {
  using Lock = typename Sync::Lock;

  template <class... QueueArguments>
  [[gnu::cold]] Pool(Settings fixed, const Sizing& sizing, QueueArguments... queue_arguments)
      : settings(std::move(fixed)),
        limits(sizing.validated().bits()),
        queue(queue_arguments...),
        keep_alive(sizing.keep_alive) {
    link->pool.write() = this;
  }

  [[nodiscard]] Limits load_limits() const noexcept { return Limits::from_bits(limits.load()); }

  [[nodiscard]] Limits load_limits(const char* action) const noexcept {
    const Limits seen = load_limits();
    Sync::step(action, seen.bits());
    return seen;
  }

  [[nodiscard]] bool queue_has_work(const char* action) noexcept {
    const bool has_work = !queue.empty();
    Sync::step(action, has_work);
    return has_work;
  }

  [[nodiscard, gnu::noinline]] std::optional<CtlWord> reserve_for_queue(
      std::uint32_t bound) noexcept {
    return lifecycle.reserve_for_queue(bound, [&] { return queue_has_work("ReserveCheckQueue"); });
  }

  /// The look at the queue that is owed after queueing a task, giving up a permit or raising a
  /// limit has two halves. This one needs a `word` read since then, and returns how many workers a
  /// queued task deserves if that is more than there are, and otherwise 0.
  [[nodiscard]] std::uint32_t shortage_bound(CtlWord word) const noexcept {
    const std::uint32_t wanted = workers_for_queue(load_limits("ShortReadLimits"));
    return word.count() < wanted ? wanted : 0;
  }

  [[nodiscard]] std::optional<CtlWord> reserve_if_queued(std::uint32_t bound) noexcept {
    if (!queue_has_work("ShortCheckQueue")) return std::nullopt;
    return reserve_for_queue(bound);
  }

  /// After queueing a task.
  void wake_if_nobody_searches() noexcept {
    if (idle.load("SubmitReadIdle").needs_wake()) wake_one();
  }

  [[gnu::cold, gnu::noinline]] void wake_one() noexcept {
    Lock lock(mutex);
    idle.wake_one(lock);
  }

  /// After anything that may let a blocked submitter in.
  void announce_room() noexcept {
    if (queue.is_bounded()) link->room.notify();
  }

  /// After giving up a permit, advancing the state, or removing a task without running it.
  [[gnu::cold, gnu::noinline]] void settle() noexcept {
    lifecycle.try_terminate([&] { return is_drained(); }, [&] { run_termination_hook(); });
    maybe_idle.notify();
  }

  const Settings settings;
  const Ref<PoolLink<Sync>> link{new PoolLink<Sync>};
  StopSource stop_source;
  const StopToken stop_token = stop_source.get_token();
  typename Sync::template Atomic<std::uint64_t> limits;  // written under mutex
  Lifecycle<Sync> lifecycle;
  EventCount<Sync> maybe_idle;  // for wait_idle
  Queue queue;
  /// Whether submitters give tasks straight to sleepers.
  const bool hands_off = settings.threads_first || queue.capacity() == 0;

  alignas(Sync::cache_line) IdleWorkers<Sync> idle;
  mutable typename Sync::Mutex mutex;  // the user's code never runs under it
  Counter accepted_directly;           // accepted without passing through the queue

  alignas(Sync::cache_line) WorkerSet<Sync> workers;
  typename Sync::template Guarded<Duration> keep_alive;  // guarded by mutex
  Counter rejected, discarded, handed_back, failed_starts;

 private:
  [[nodiscard]] std::uint32_t workers_for_queue(Limits seen) const noexcept {
    if (settings.threads_first) return seen.max;
    // Timers that are far off must not keep more than one worker from timing out.
    return Queue::has_delays && seen.core_timeout ? 1 : seen.core_or_one();
  }

  [[nodiscard]] bool is_drained() noexcept {
    const bool drained = queue.is_drained();
    Sync::step("TerminateCheckQueue", drained);
    return drained;
  }

  void run_termination_hook() noexcept {
    Presence<Sync> presence;
    presence.enter(link.get());
    settings.call_hook(settings.on_terminated);
    presence.leave();
  }
};

}  // namespace ctlpool::detail
