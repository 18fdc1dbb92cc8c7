// SPDX-License-Identifier: MIT
// The clock, and loops that wait.
#include <semaphore.h>

#include <atomic>
#include <cerrno>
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

PROGRAM(deadline_without_carry) {
  sem_t reply{};
  sem_init(&reply, 0, 0);
  const std::jthread server([&] { sem_post(&reply); });
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += 1000;
  if (!buggy)
    deadline = {deadline.tv_sec + deadline.tv_nsec / 1'000'000'000,
                deadline.tv_nsec % 1'000'000'000};
  assert(sem_timedwait(&reply, &deadline) == 0 || errno == ETIMEDOUT);
}

PROGRAM(deadline_all_in_nanoseconds) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
  const timespec deadline{0, buggy ? 1'500'000'000 : 0};
  pthread_mutex_lock(&mutex);
  together({[] {}});
  assert(pthread_cond_timedwait(&changed, &mutex, &deadline) == ETIMEDOUT);
}

// The extra worker may use up the one notification, and yet run only after its deadline.
PROGRAM(late_wake_up) {
  std::mutex mutex;
  std::condition_variable has_work;
  bool is_queued = false;
  together({[&] {
              std::unique_lock lock(mutex);
              const bool is_late =
                  !is_queued && has_work.wait_for(lock, 1h) == std::cv_status::timeout;
              if (!buggy || !is_late) has_work.notify_all();
            },
            [&] {
              std::unique_lock lock(mutex);
              has_work.wait(lock, [&] { return is_queued; });
            },
            [&] {
              const std::lock_guard lock(mutex);
              is_queued = true;
              has_work.notify_one();
            }});
}

PROGRAM(poller_beside_a_worker) {
  std::mutex mutex;
  int total = 0;
  std::atomic<bool> done = false;
  const std::jthread worker([&] {
    for (; total < 2000; ++total) const std::lock_guard lock(mutex);
    done = !buggy;
  });
  while (!done) std::this_thread::sleep_for(10ms);  // <poller_beside_a_worker>
}

// One or the other holds the mutex at the end of each of its turns.
PROGRAM(two_spinners_and_a_setter) {
  std::mutex mutex;
  bool is_set = false;
  const auto spin = [&] {
    for (bool has_seen = false; !has_seen;) {
      const std::lock_guard lock(mutex);
      has_seen = is_set;
    }
  };
  together({spin, spin, [&] {
              const std::lock_guard lock(mutex);
              is_set = !buggy;
            }});
}

// Only its locals count the rounds.
PROGRAM(long_hand_over) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_full = false;
  const auto pass = [&](bool fills) {
    for (int item = 0; item < 50'000 || buggy; item += buggy ? 0 : 1) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return is_full != fills; });
      is_full = fills;
      changed.notify_one();
    }
  };
  together({[&] { pass(true); }, [&] { pass(false); }});
}

// Its bug needs two switches close together, among a million steps.
PROGRAM(stress_of_the_usual_size) {
  std::atomic<int> stage = 0;
  std::atomic<long> work = 0;
  const auto rounds = [&](const Body& round) {
    for (int done = 0; done < 50'000; ++done, ++work) round();
  };
  together({[&] { rounds([&] { stage = 1, stage = 2, stage = 0; }); },
            [&] { rounds([&] { assert(!buggy || stage != 1 || stage != 2); }); }});
}

// As a test framework does, it counts the failure, cleans up at length, and then exits with it.
PROGRAM(failure_counted_until_exit) {
  std::atomic<int> count = 0;
  const auto add = [&] { buggy ? count = count + 1 : ++count; };  // <failure_counted_until_exit>
  together({add, add});
  for (std::atomic<int> cleaned = 0; cleaned < 5000;) ++cleaned;
  if (count != 2) std::exit(1);
}

// Long, and as blind to the other threads as a spin, but it ends.
PROGRAM(long_loop) {
  std::mutex mutex;
  together({[&] {
    for (int round = 0; round < 150'000; ++round) const std::lock_guard lock(mutex);
  }});
}

}  // namespace
