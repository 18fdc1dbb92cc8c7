// SPDX-License-Identifier: MIT
// What a ThreadPool does with a task that it cannot take at once: try again, wait, or refuse.
#pragma once

#include <utility>

#include "../base/spin.hpp"
#include "../core/os/compiler.hpp"
#include "../pool/admission.hpp"
#include "../pool/backlog.hpp"
#include "../pool/control.hpp"
#include "../queues/selected.hpp"
#include "options.hpp"
#include "policy_pool.hpp"
#include "wait_loop.hpp"

namespace ctlpool::detail {

/// What ends a wait for room, apart from room.
struct Patience {
  TimePoint deadline = never;
  const Awaited* purpose = nullptr;  // the wait is pointless once this needs nothing

  [[nodiscard]] bool is_pointless() const noexcept {
    return purpose != nullptr && purpose->needs() == Needs::nothing;
  }
};

template <class Sync>
class Submitter {
  using Queue = SelectedQueue<Sync, Task>;
  using Attempt = Admitter<Sync, Queue>;
  using Kept = Ref<PolicyPool<Sync, Queue>>;  // the user's code may destroy the ThreadPool

 public:
  Submitter(PolicyPool<Sync, Queue>& pool, Priority priority) noexcept
      : pool_(pool), priority_(priority), task_(new_task_name<Sync>(pool.settings.measure_time)) {}

  /// With the policy. If `patience` ends a blocked call, the task stays in `source`.
  template <class Source>
  void dispatch(const Source& source, Patience patience = {}) const {
    Attempt admitter(pool_, task_);
    if (!attempt(admitter, source)) apply_policy(admitter, source, patience);
  }

  /// No policy and no waiting.
  template <class Source>
  Admission try_admit(const Source& source) const {
    Attempt admitter(pool_, task_);
    if (attempt(admitter, source)) return {};
    return counted(follow_up(admitter, source));
  }

  /// No policy, but waits for room.
  CTLPOOL_NOINLINE Admission admit_by(TimePoint deadline, const TaskSource& source) const {
    const Admission admission = admit(source);
    if (admission.reason() != Refusal::saturated) return counted(admission);
    const Kept kept = Kept::to(pool_);
    return counted(wait_for_room(source, {deadline}));
  }

  /// Nor is a refusal counted.
  CTLPOOL_NOINLINE Admission admit(const TaskSource& source) const {
    Attempt admitter(pool_, task_);
    return attempt(admitter, source) ? Admission() : follow_up(admitter, source);
  }

  /// Counts a refusal, and applies a policy to it that does not wait.
  CTLPOOL_RARE void reject(Rejection rejection, Admission admission,
                           const TaskSource& source) const {
    pool_.rejected.increment();
    if (rejection == Rejection::discard_oldest && pool_.queue().capacity() != 0) {
      while (admission.reason() == Refusal::saturated) {
        discard_oldest(pool_);
        admission = admit(source);
      }
    }
    if (!admission && admission.reason() != Refusal::timed_out)
      pool_.refuse(rejection, admission, source);
  }

 private:
  /// It is the hot path, so the move into the queue's cell is inlined.
  template <class Source>
  CTLPOOL_FLATTEN bool attempt(Attempt& admitter, const Source& source) const {
    if (pool_.settings.measure_time || pool_.fork_watch.has_forked()) [[unlikely]] {
      return attempt(admitter, TaskSource(source));
    }
    return admitter.admit(priority_.value, source);
  }

  /// The same for any source, compiled once.
  CTLPOOL_NOINLINE bool attempt(Attempt& admitter, const TaskSource& source) const {
    if (pool_.fork_watch.has_forked()) return false;
    const TimePoint now = pool_.settings.measure_time ? Sync::now() : TimePoint();
    return admitter.admit(priority_.value, StampingSource{source, now});
  }

  [[nodiscard]] Admission refusal_of(Attempt& failed) const noexcept {
    return pool_.fork_watch.has_forked() ? refusal_after_fork() : failed.refusal();
  }

  /// After a failed attempt: more, for as long as the pool only seems full.
  CTLPOOL_NOINLINE Admission follow_up(Attempt& failed, const TaskSource& source) const {
    Admission refusal = refusal_of(failed);
    for (bool may_start = !failed.met_failed_start(); seems_full(refusal, may_start);) {
      Attempt admitter(pool_, task_);
      if (attempt(admitter, source)) return {};
      refusal = admitter.refusal();
      may_start = !admitter.met_failed_start();
    }
    return refusal;
  }

  /// A queue may be full of husks. A sleeper may have gone to a rival, whose worker is free.
  [[nodiscard]] bool seems_full(const Admission& refusal, bool may_start) const noexcept {
    if (refusal.reason() != Refusal::saturated) return false;
    if (pool_.queue().capacity() != 0) return Backlog(pool_).make_room();
    return may_start && pool_.busy.load() < pool_.load_limits().max;
  }

  /// Only workers make room. So one that has no deadline runs the task itself if no other can.
  class RoomWait final : public Wait<Sync> {
   public:
    RoomWait(const Submitter& submitter, const TaskSource& source, Patience patience) noexcept
        : submitter_(submitter), source_(source), patience_(patience) {
      if (patience.deadline == never) this->worker = PermitHolder<Sync>::here(link());
      // A queue of short tasks drains in less time than it takes to sleep and be woken.
      const bool is_large = submitter.pool_.queue().capacity() > Sync::few_entries;
      this->gap = is_large ? Gap::batch_with_cpu : Gap::batch;
    }

    [[nodiscard]] PoolLink<Sync>& link() const noexcept { return *submitter_.pool_.link; }
    [[nodiscard]] Needs needs() const noexcept override { return Needs::no_worker; }
    [[nodiscard]] bool is_over() const noexcept { return is_decided_; }
    [[nodiscard]] static bool has_last_resort() noexcept { return true; }

    bool has_news() {
      if (!patience_.is_pointless()) admission = submitter_.admit(source_);
      return is_decided_ = admission.reason() != Refusal::saturated || patience_.is_pointless();
    }

    void run_last_resort() {
      is_decided_ = true;
      if (this->worker->runner == nullptr) return;
      this->worker->runner->run_unqueued(source_);
      admission = {};
    }

    template <class Predicate>
    bool sleep(Predicate is_woken, TimePoint deadline) {
      struct PassOn {
        RoomWait& wait;
        ~PassOn() {
          if (!wait.admission) wait.link().room.offer_one();
        }
      } const unused{*this};
      return link().room.await(is_woken, deadline);
    }

    Admission admission{Refusal::saturated};

   private:
    const Submitter& submitter_;
    const TaskSource& source_;
    const Patience patience_;
    bool is_decided_ = false;
  };

  CTLPOOL_RARE Admission wait_for_room(const TaskSource& source, Patience patience) const {
    RoomWait wait(*this, source, patience);
    const bool in_time = wait_until<Sync>(wait, patience.deadline) && !patience.is_pointless();
    if (in_time || wait.admission.reason() != Refusal::saturated) return wait.admission;
    return Admission(Refusal::timed_out, wait.admission.cause());
  }

  Admission counted(Admission admission) const noexcept {
    if (!admission) pool_.rejected.increment();
    return admission;
  }

  CTLPOOL_RARE void apply_policy(Attempt& failed, const TaskSource& source,
                                 Patience patience) const {
    const Kept kept = Kept::to(pool_);
    const Rejection rejection = pool_.policy();
    // Taking each slot of a large queue as it comes free would trade cache lines for every task.
    const bool blocks = rejection == Rejection::block;
    const bool pauses_first = blocks && pool_.queue().capacity() > Sync::few_entries;
    Admission admission = pauses_first ? refusal_of(failed) : follow_up(failed, source);
    if (blocks && admission.reason() == Refusal::saturated)
      admission = wait_for_room(source, patience);
    if (admission || patience.is_pointless()) return;
    reject(rejection, admission, source);
  }

  PolicyPool<Sync, Queue>& pool_;
  const Priority priority_;
  const Name<Sync> task_;
};

}  // namespace ctlpool::detail
