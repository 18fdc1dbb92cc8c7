// SPDX-License-Identifier: MIT
// How a continuation's task gets into its pool. The thread that offers it has only completed a
// future, so it never waits for room, and runs the user's code only in a callback.
#pragma once

#include <exception>

#include "../exec/callback.hpp"
#include "../exec/library_task.hpp"
#include "../exec/policy_pool.hpp"
#include "../exec/submitter.hpp"

namespace ctlpool::detail {

struct ContinuationTerms {
  Priority priority;
  bool is_early;  ///< It was attached while the pool still ran.
};

/// An error, such as a RejectedError, drops the task with that as the cause.
template <class Sync, class Queue>
class ContinuationOffer {
  using Shared = PolicyPool<Sync, Queue>;

 public:
  static void make(LibraryTask<Sync>& task, Waitable<Sync>& continuation,
                   ContinuationTerms terms) noexcept {
    bool has_pool = false;
    static_cast<LinkTo<Sync, Queue>&>(task.link()).visit([&](Pool<Sync, Queue>& pool) {
      has_pool = true;
      ContinuationOffer offer(static_cast<Shared&>(pool), task, terms.priority);
      offer.guard([&] { offer.begin(continuation, terms.is_early); });
    });
    if (!has_pool) task.refuse(CancelReason::shutdown);
  }

 private:
  ContinuationOffer(Shared& pool, LibraryTask<Sync>& task, Priority priority) noexcept
      : pool_(pool), task_(task), priority_(priority) {}

  void begin(Waitable<Sync>& continuation, bool is_early) {
    const Rejection policy = pool_.policy();
    Admission admission = admit();
    // The destructor waits for the tasks that it finds, and so for what is known to follow them.
    const bool outlasts_shutdown = admission.reason() == Refusal::shutdown && is_early &&
                                   pool_.is_being_destroyed.load() &&
                                   PermitHolder<Sync>::runner_here(*pool_.link) != nullptr;
    if (outlasts_shutdown ||
        (admission.reason() == Refusal::saturated && policy == Rejection::block)) {
      admission = pool_.admit_overflow(task_.entry, {.after_shutdown = outlasts_shutdown});
    }
    if (admission) return task_.note_offered();
    if (!Shared::calls_user(policy)) return apply(policy, admission);
    Task call([pool = Ref<Shared>::to(pool_), task = Ref<LibraryTask<Sync>>::to(task_), policy,
               admission, priority = priority_] {
      ContinuationOffer offer(*pool, *task, priority);
      offer.guard([&] { offer.apply(policy, admission); });
    });
    Callback<Sync>::make(*pool_.link, &continuation, std::move(call))->schedule();
  }

  Admission admit() {
    if constexpr (Queue::has_delays) {
      return pool_.admit_overflow(task_.entry, {});
    } else {
      return Submitter<Sync>(pool_, priority_).admit(MovingSource{task_.entry.item});
    }
  }

  void apply(Rejection policy, const Admission& refusal) {
    const MovingSource source{task_.entry.item};
    if constexpr (Queue::has_delays) {
      pool_.rejected.increment();
      pool_.refuse(policy, refusal, source);
    } else {
      Submitter<Sync>(pool_, priority_).reject(policy, refusal, source);
    }
    task_.note_offered();
  }

  template <class Step>
  void guard(Step step) noexcept {
    const std::exception_ptr error = capture(step);
    if (!error) return;
    const bool is_running = pool_.lifecycle().load().is_running();
    is_running ? task_.refuse(CancelReason::dropped, error) : task_.refuse(CancelReason::shutdown);
  }

  Shared& pool_;
  LibraryTask<Sync>& task_;
  const Priority priority_;
};

}  // namespace ctlpool::detail
