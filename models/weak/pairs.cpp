// SPDX-License-Identifier: MIT
// The pairs that need seq_cst: each side writes and then reads, and one must see the other. The
// objects are the shipped ones, called in the order in which the pool calls them.
#include <ctlpool/base/event_count.hpp>
#include <ctlpool/core/lifecycle.hpp>
#include <ctlpool/pool/idle_workers.hpp>

#include "int_queue.hpp"

namespace ctlpool::weak {

/// Either the submitter sees the other side's `change` with `look`, or that side sees the task.
template <class Look, class Change>
void against_offer(Look look, Change change) {
  IntQueue queue;
  queue.warm_up();
  bool sees_change = false;
  bool sees_task = false;
  race(
      [&] {
        queue.put(1);
        sees_change = look();
      },
      [&] { sees_task = change(queue); });
  expect(sees_change || sees_task, "a task is queued, and nobody will look for it");
}

template <class GiveUp>
void last_permit_against_offer(GiveUp give_up) {
  Lifecycle<WeakSync> lifecycle(CtlWord(RunState::running, 1));
  against_offer([&] { return lifecycle.load().count() == 0; },
                [&](IntQueue& queue) {
                  give_up(lifecycle);
                  return !queue.empty();
                });
}

CHECK(failed_start_against_offer) {
  last_permit_against_offer([](auto& lifecycle) { (void)lifecycle.give_back(); });
}

CHECK(retiring_against_offer) {
  last_permit_against_offer([](auto& lifecycle) { (void)lifecycle.try_retire(lifecycle.load()); });
}

CHECK(parking_against_offer) {
  detail::IdleWorkers<WeakSync> idle;
  detail::Worker<WeakSync> worker;
  WeakSync::Mutex mutex;
  against_offer([&] { return idle.load("SubmitReadIdle").needs_wake(); },
                [&](IntQueue& queue) {
                  WeakSync::Lock lock(mutex);
                  idle.park(lock, worker, false);
                  return queue.next_due().has_value();
                });
}

CHECK(last_searcher_against_offer) {
  detail::IdleWorkers<WeakSync> idle;
  detail::Worker<WeakSync> sleeper;
  WeakSync::Mutex mutex;
  WeakSync::Lock lock(mutex);
  idle.park(lock, sleeper, false);
  idle.start_search();
  against_offer([&] { return idle.load("SubmitReadIdle").needs_wake(); },
                [&](IntQueue& queue) { return idle.stop_search().needs_wake() && !queue.empty(); });
}

/// The limits are a bare atomic in the pool, so this one stands in for it.
CHECK(limits_against_offer) {
  WeakAtomic<std::uint64_t> limits(1);
  against_offer([&] { return limits.load() == 2; },
                [&](IntQueue& queue) {
                  limits.store(2);
                  return queue.size() != 0;
                });
}

CHECK(shutdown_against_last_worker) {
  Lifecycle<WeakSync> lifecycle(CtlWord(RunState::running, 1));
  IntQueue queue;
  int hooks = 0;
  const auto try_terminate = [&] {
    lifecycle.try_terminate([&] { return queue.is_drained(); }, [&] { ++hooks; });
  };
  race(
      [&] {
        lifecycle.shut_down();
        queue.close();
        try_terminate();
      },
      [&] {
        (void)lifecycle.give_back();
        try_terminate();
      });
  expect(hooks == 1, "the pool was not terminated once");
}

CHECK(waiter_against_change) {
  detail::EventCount<WeakSync> event;
  IntQueue queue;
  queue.warm_up();
  queue.put(1);
  race([&] { event.await([&] { return queue.size() == 0; }, never); },
       [&] {
         IntQueue::Cursor cursor;
         (void)queue.claim(cursor);
         event.notify();
       });
  using Condition = WeakSync::Condition;
  expect(Condition::has_notified != 0 || Condition::has_waited == 0, "a waiter sleeps for ever");
}

}  // namespace ctlpool::weak
