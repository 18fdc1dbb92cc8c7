// SPDX-License-Identifier: MIT
// The clock, and loops that wait.
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>

#include "program.hpp"

namespace {

using Clock = std::chrono::steady_clock;

PROGRAM(hour_long_timeout) {
  std::promise<void> done;
  int result = 0;
  const std::jthread worker([&] {
    result = 1;  // <hour_long_timeout>
    done.set_value();
  });
  const Clock::time_point start = Clock::now();
  const bool in_time = done.get_future().wait_for(1h) == std::future_status::ready;
  assert(in_time || Clock::now() - start >= 1h);
  if (in_time || buggy) assert(result == 1);  // <hour_long_timeout>
}

PROGRAM(sleep_as_a_lock) {
  std::atomic<bool> done = false;
  std::thread worker([&] { done = true; });
  std::this_thread::sleep_for(10s);
  if (buggy) assert(done);
  worker.join();
}

PROGRAM(clock_never_goes_back) {
  std::atomic<Clock::time_point> stamp = Clock::now();
  together({[&] { stamp.store(Clock::now(), std::memory_order_relaxed); },
            [&] {
              const Clock::time_point before = Clock::now();
              const Clock::time_point seen = stamp.load(std::memory_order_relaxed);
              assert(seen < (buggy ? before : Clock::now()));
            }});
}

PROGRAM(deadline_in_a_loop) {
  std::atomic<bool> done = false;
  const std::jthread worker([&] { done = true; });
  const Clock::time_point end = Clock::now() + 1h;
  while (!done && Clock::now() < end) std::this_thread::yield();
  if (buggy) assert(done);
}

PROGRAM(polls_for_an_hour) {
  std::atomic<bool> stop = false;
  const std::jthread poller([&] {
    while (!stop) std::this_thread::sleep_for(1ms);  // <polls_for_an_hour>
  });
  std::this_thread::sleep_for(1h);
  stop = !buggy;
}

PROGRAM(spins_for_ever) {
  std::atomic<bool> locked = false;
  int count = 0;
  const auto add = [&] {
    while (locked.exchange(true, std::memory_order_acquire)) {  // <spins_for_ever>
    }
    if (++count != 1 || !buggy) locked.store(false, std::memory_order_release);
  };
  together({add, add, add});
}

PROGRAM(backs_off_for_ever) {
  std::atomic<int> stage = 0;
  together({[&] { stage = buggy ? 2 : 1; },
            [&] {
              for (unsigned round = 0; stage != 1; ++round) {
                if (round > 8) std::this_thread::yield();
              }
            }});
}

PROGRAM(polite_for_ever) {
  std::atomic<int> turn = 0;
  const auto defer = [&](int me) {
    do {
      while (turn != me) std::this_thread::yield();
      turn = 1 - me;
    } while (buggy);
  };
  together({[&] { defer(0); }, [&] { defer(1); }});
}

PROGRAM(spins_then_sleeps) {
  std::atomic<bool> ready = false;
  std::atomic<bool> sleeping = false;
  std::promise<void> alarm;
  together({[&] {
              for (int round = 0; round < 300; ++round) {
                if (ready) return;
              }
              sleeping = true;
              if (buggy || !ready) alarm.get_future().wait();  // <spins_then_sleeps>
            },
            [&] {
              ready = true;
              if (sleeping) alarm.set_value();
            }});
}

PROGRAM(busy_until_stopped) {
  std::atomic<bool> stop = false;
  std::atomic<long> rounds = 0;
  std::thread worker([&] {
    while (!stop) ++rounds;
  });
  std::this_thread::sleep_for(1s);
  stop = true;
  const long last = rounds;
  worker.join();
  assert(rounds <= last + (buggy ? 0 : 1));
}

PROGRAM(watches_the_clock) {
  const Clock::time_point start = Clock::now();
  const auto is_late = [start] { return Clock::now() - start >= 1h; };
  together({[&] {
    while (!is_late() && !buggy) {
    }
  }});
  assert(is_late());
}

// Long, and as blind to the other threads as a spin, but it ends.
PROGRAM(long_loop) {
  std::mutex mutex;
  together({[&] {
    for (int round = 0; round < 150'000; ++round) const std::lock_guard lock(mutex);
  }});
}

}  // namespace
