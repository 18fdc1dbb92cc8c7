// SPDX-License-Identifier: MIT
// Schedules, waits and faults.
#include "selftest.hpp"

namespace ctlpool::model::selftest::scheduling {

using namespace std::chrono_literals;

struct Flag {
  Mutex mutex;
  Condition changed;
  Atomic<bool> is_set;

  void set() {
    const Lock lock(mutex);
    is_set.store(true);
    changed.notify_one();
  }
  /// Whether it had to wait.
  bool await(detail::TimePoint deadline = never) {
    Lock lock(mutex);
    bool waited = false;
    for (; !is_set.load(); waited = true) {
      if (!changed.wait_until(lock, deadline)) break;
    }
    return waited;
  }
};

// Relacy's own searches pass this whenever a thread slot is unused, as five are here.
const Test woken_thread("a woken thread may run at once", [] {
  must_report("ran between", [] {
    Flag flag;
    Atomic<int> value;
    race(Actor("waiter", [&] { expect(!flag.await() || value.load() != 1, "ran between"); }),
         Actor("signaller", [&] {
           flag.set();
           value.store(1);
           value.store(2);
         }));
  });
});

const Test bound("a bug is found at the bound that it needs, and not below", [] {
  const auto needs_two = [] {
    Atomic<int> first;
    Atomic<int> second;
    const auto pulse_and_look = [](Atomic<int>& mine, const Atomic<int>& other) {
      mine.store(1);
      const bool overlapped = other.load() == 1;
      mine.store(0);
      return overlapped;
    };
    int overlaps[2] = {};
    race(Actor("a", [&] { overlaps[0] = pulse_and_look(first, second) ? 1 : 0; }),
         Actor("b", [&] { overlaps[1] = pulse_and_look(second, first) ? 1 : 0; }));
    expect(overlaps[0] + overlaps[1] != 2, "each saw the other");
  };
  must_pass(needs_two, {.preemptions = 1});
  must_report("each saw the other", needs_two, {.preemptions = 2});

  const Model model({.name = "selftest"}, needs_two);
  const Result random = check(model, {.preemptions = 0, .random_executions = 1000});
  require(random.failure && random.random_executions != 0, "the random pass has no bound");
  require(check(model, {.preemptions = 0, .random_executions = 1000}).failure->schedule ==
              random.failure->schedule,
          "the same seed gives the same failure");
});

const Test lost_wake_up("a time-out hides a lost wake-up, so it is off unless asked for", [] {
  const auto notifies_without_the_lock = [] {
    Flag flag;
    race(Actor("waiter", [&] { flag.await(ModelSync::now() + 1s); }), Actor("signaller", [&] {
           flag.is_set.store(true);
           flag.changed.notify_one();
         }));
  };
  must_report("deadlock", notifies_without_the_lock);
  must_pass(notifies_without_the_lock, {.timeouts = 1});
});

const Test time_out("a time-out returns false and moves the clock to its deadline", [] {
  const auto sleeps = [] {
    Flag flag;
    Lock lock(flag.mutex);
    const auto deadline = ModelSync::now() + 5s;
    expect(!flag.changed.wait_until(lock, deadline), "a time-out returned true");
    expect(ModelSync::now() == deadline, "the clock is elsewhere");
    expect(!flag.changed.wait_until(lock, deadline), "a past deadline needs no budget");
  };
  must_pass(sleeps, {.timeouts = 1});
  must_pass(sleeps, {.time_passes = true});
});

const Test late_wake("a notified wait may still time out", [] {
  const auto trusts_the_result = [] {
    Flag flag;
    race(Actor("waiter",
               [&] {
                 Lock lock(flag.mutex);
                 if (flag.is_set.load()) return;
                 const bool in_time = flag.changed.wait_until(lock, ModelSync::now() + 1s);
                 expect(in_time || !flag.is_set.load(), "timed out with the flag set");
               }),
         Actor("signaller", [&] { flag.set(); }));
  };
  must_pass(trusts_the_result);
  must_report("timed out with the flag set", trusts_the_result, {.timeouts = 1});
});

const Test spurious("waits and weak CASes fail spuriously, within the budget", [] {
  const auto waits_once = [] {
    Flag flag;
    race(Actor("waiter",
               [&] {
                 Lock lock(flag.mutex);
                 if (!flag.is_set.load()) flag.changed.wait_until(lock, never);
                 expect(flag.is_set.load(), "woke early");
               }),
         Actor("signaller", [&] { flag.set(); }));
  };
  must_pass(waits_once);
  must_report("woke early", waits_once, {.spurious = 1});

  const auto tries_once = [] {
    int expected = 0;
    expect(Atomic<int>().compare_exchange_weak(expected, 1), "the CAS failed");
  };
  must_pass(tries_once);
  must_report("the CAS failed", tries_once, {.spurious = 1});
});

const Test any_waiter("notify_one wakes any one waiter", [] {
  must_report("deadlock", [] {
    Flag flag;
    race(Actor("a", [&] { flag.await(); }), Actor("b", [&] { flag.await(); }),
         Actor("signaller", [&] { flag.set(); }));
  });
});

const Test spin("a spin ends if it yields and is answered", [] {
  must_pass([] {
    Atomic<bool> ready;
    race(Actor("spinner",
               [&] {
                 while (!ready.load(std::memory_order_relaxed)) ModelSync::yield(0);
               }),
         Actor("setter", [&] { ready.store(true, std::memory_order_relaxed); }));
  });
  must_report("deadlock", [] {
    for (const Atomic<bool> ready; !ready.load();) ModelSync::yield(0);
  });
  must_report("livelock", [] {
    for (const Atomic<bool> ready; !ready.load();) ModelSync::pause(0);
  });
});

const Test faults("thread starts and block allocations fail, within the budget", [] {
  const auto starts_two = [] {
    int failures = 0;
    for (int i = 0; i < 2; ++i) {
      Thread thread;
      thread.start([](void*) {}, nullptr) == 0 ? thread.join() : void(++failures);
    }
    expect(failures < 2, "both failed");
  };
  must_pass(starts_two, {.start_failures = 1});
  must_report("both failed", starts_two, {.start_failures = 2});

  const auto allocates = [] {
    void* const block = ModelSync::allocate_block(8);
    expect(block != nullptr, "no block");
    ModelSync::free_block(block, 8);
  };
  must_pass(allocates);
  must_report("no block", allocates, {.block_failures = 1});
});

const Test joins("each thread is joined exactly once, and slots are counted", [] {
  must_report("Joined: a thread was never joined", [] { (void)Thread().start([](void*) {}, {}); });
  must_report("Joined: a thread was joined twice", [] {
    Thread thread;
    (void)thread.start([](void*) {}, nullptr);
    thread.join();
    thread.join();
  });
  must_report("at most 7 threads", [] {
    for (int i = 0; i < 8; ++i) race(Actor("one of many", [] {}));
  });
});

const Test last_step("a worker that has done its last step may not have ended", [] {
  must_report("still alive", [] {
    Gate done;
    Thread thread;
    (void)thread.start([](void* gate) { static_cast<Gate*>(gate)->open(); }, &done);
    done.wait();
    expect(workers_alive() == 0, "still alive");
    thread.join();
  });
});

const Test phases("set_up and wind_down run one schedule, and settle waits for the others", [] {
  static constexpr auto lost_update = [] {
    Atomic<int> count;
    const auto increment = [&] { count.store(count.load() + 1); };
    race(Actor("a", increment), Actor("b", increment));
    expect(count.load() == 2, "an update was lost");
  };
  const Result fixed = search(
      [] {
        set_up(lost_update);
        wind_down();
        lost_update();
      },
      {.preemptions = 0});
  require(!fixed.failure && fixed.executions == 1, "one execution");
  must_report("an update was lost", [] {
    set_up([] {});
    lost_update();
  });
  must_pass([] {
    Atomic<int> done;
    Thread thread;
    (void)thread.start([](void* flag) { static_cast<Atomic<int>*>(flag)->store(1); }, &done);
    settle();
    expect(done.load() == 1, "settled too soon");
    thread.join();
  });
});

const Test per_thread("the thread slot and the count of locks belong to one thread", [] {
  must_pass([] {
    Mutex mutex;
    Atomic<int> point;
    const auto body = [&] {
      int mine = 0;
      expect(ModelSync::thread_slot() == nullptr && locks_held() == 0, "inherited");
      ModelSync::thread_slot() = &mine;
      const Lock lock(mutex);
      point.fetch_add(1);
      expect(ModelSync::thread_slot() == &mine && locks_held() == 1, "shared");
    };
    race(Actor("a", body), Actor("b", body));
  });
});

const Test rethrow("a handler rethrows its own thread's exception", [] {
  must_pass([] {
    Atomic<int> point;
    const auto rethrows = [&](int mine) {
      try {
        try {
          throw mine;
        } catch (...) {
          point.fetch_add(1);
          point.fetch_add(1);
          throw;
        }
      } catch (int caught) {
        expect(caught == mine, "another thread's exception");
      }
    };
    race(Actor("a", [&] { rethrows(1); }), Actor("b", [&] { rethrows(2); }));
  });
});

}  // namespace ctlpool::model::selftest::scheduling
