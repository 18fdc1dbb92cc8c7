// SPDX-License-Identifier: MIT
// The rest of the standard library's ways to synchronise, and POSIX's.
#include <pthread.h>
#include <semaphore.h>

#include <array>
#include <atomic>
#include <barrier>
#include <future>
#include <iomanip>
#include <iostream>
#include <latch>
#include <memory>
#include <mutex>
#include <semaphore>
#include <sstream>
#include <stdexcept>
#include <stop_token>

#include "program.hpp"

namespace {

PROGRAM(latch_too_soon) {
  std::latch done(1);
  int result = 0;
  together({[&] {
              if (buggy) done.count_down();
              result = 1;  // <latch_too_soon>
              if (!buggy) done.count_down();
            },
            [&] {
              done.wait();
              assert(result == 1);  // <latch_too_soon>
            }});
}

PROGRAM(barrier_phase_missed) {
  std::barrier phase(2);
  std::array<int, 2> cells{};
  const auto work = [&](std::size_t mine) {
    cells[mine] = 1;
    phase.arrive_and_wait();
    const int other = cells[1 - mine];
    if (!buggy) phase.arrive_and_wait();
    cells[mine] = other + 1;  // <barrier_phase_missed>
  };
  together({[&] { work(0); }, [&] { work(1); }});
}

PROGRAM(posix_barrier_short) {
  pthread_barrier_t meeting;
  pthread_barrier_init(&meeting, nullptr, buggy ? 3 : 2);
  int agenda = 0;
  together({[&] {
              agenda = 1;
              pthread_barrier_wait(&meeting);  // <posix_barrier_short>
            },
            [&] {
              pthread_barrier_wait(&meeting);
              assert(agenda == 1);
            }});
  pthread_barrier_destroy(&meeting);
}

PROGRAM(semaphore_starts_open) {
  std::binary_semaphore ready(buggy ? 1 : 0);
  int result = 0;
  together({[&] {
              ready.acquire();
              ++result;  // <semaphore_starts_open>
            },
            [&] {
              result = 1;
              ready.release();
            }});
}

PROGRAM(posix_semaphore_short) {
  sem_t items;
  sem_init(&items, 0, 0);
  const auto take = [&] { sem_wait(&items); };  // <posix_semaphore_short>
  together({take, take, [&] {
              for (int count = buggy ? 1 : 2; count != 0; --count) sem_post(&items);
            }});
  sem_destroy(&items);
}

PROGRAM(atomic_wait_unnotified) {
  std::atomic<int> small = 0;
  std::atomic<long> large = 0;
  together({[&] {
              large.wait(0);
              small.wait(0);  // <atomic_wait_unnotified>
            },
            [&] {
              large = 1;
              large.notify_one();
              if (buggy) small.notify_one();
              small = 1;
              if (!buggy) small.notify_one();
            }});
}

PROGRAM(once_by_hand) {
  std::once_flag once;
  std::atomic<bool> begun = false;
  int attempts = 0;
  int table = 0;
  const auto fill = [&] { table = 1; };  // <once_by_hand>
  const auto fill_at_second_attempt = [&] { ++attempts == 1 ? throw 0 : fill(); };
  const auto use = [&] {
    if (buggy && !begun.exchange(true)) fill();
    for (bool done = buggy; !done;) try {
        std::call_once(once, fill_at_second_attempt);
        done = true;
      } catch (int) {
      }
    assert(table == 1);
  };
  together({use, use});
}

PROGRAM(static_local) {
  std::atomic<int> made = 0;
  const auto use = [&] {
    static const std::string name(static_cast<std::size_t>(++made) * 40, 'x');
    static int uses = 0;
    if (buggy) ++uses;  // <static_local>
    assert(name.size() == 40 && name.back() == 'x');
  };
  together({use, use});
}

PROGRAM(thread_local_destructor) {
  static int total = 0;
  static std::mutex mutex;
  struct Tally {
    ~Tally() {
      std::unique_lock lock(mutex, std::defer_lock);
      if (locks) lock.lock();
      total += count;  // <thread_local_destructor>
    }
    int count = 0;
    bool locks = false;
  };
  const auto count = [&] {
    thread_local Tally tally;
    tally.locks = !buggy;
    ++tally.count;
  };
  together({count, count});
  assert(total == 2);
}

PROGRAM(key_destructor) {
  pthread_key_t key{};
  pthread_key_create(&key, [](void* count) { ++*static_cast<int*>(count); });  // <key_destructor>
  std::array<int, 2> counts{};
  together({[&] { pthread_setspecific(key, &counts[0]); },
            [&] { pthread_setspecific(key, &counts[buggy ? 0 : 1]); }});
  assert(counts[0] == 1);
}

PROGRAM(promise_unkept) {
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  std::atomic<bool> wanted = !buggy;
  auto producer = std::async(std::launch::async, [&] {
    if (wanted) promise.set_value(1);
  });
  wanted = true;
  assert(future.get() == 1);  // <promise_unkept>
}

PROGRAM(shared_exception) {
  std::atomic<int> caught = 0;
  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  std::thread thrower([kept = std::move(promise)]() mutable {
    kept.set_exception(std::make_exception_ptr(std::runtime_error("a message on the heap")));
  });
  try {
    future.get();
  } catch (const std::runtime_error& error) {
    caught += std::string(error.what()).starts_with("a message") ? 1 : 0;
    if (buggy) throw;
  }
  thrower.join();
  assert(caught == 1);
}

PROGRAM(shared_stream) {
  std::ostringstream log;
  const auto print = [&] {
    std::ostringstream own;
    (buggy ? log : own) << std::setw(4) << 1.5 << std::endl;  // <shared_stream>
    std::cout << own.str() << 1 << std::endl;
  };
  together({print, print});
}

PROGRAM(stop_callback_unguarded) {
  int state = 0;
  std::mutex mutex;
  const auto set = [&](int value) {
    std::unique_lock lock(mutex, std::defer_lock);
    if (!buggy) lock.lock();
    state = value;  // <stop_callback_unguarded>
  };
  const std::jthread worker([&](const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [&] { set(2); });
    set(1);
    while (!stop.stop_requested()) std::this_thread::yield();
  });
}

PROGRAM(weak_pointer_expires) {
  auto owner = std::make_shared<std::string>(40, 'x');
  const std::weak_ptr<std::string> weak = owner;
  together({[&] {
              if (buggy && !weak.expired()) assert(weak.lock() != nullptr);
              if (const auto text = weak.lock()) assert(text->back() == 'x');
            },
            [&] { owner.reset(); }});
}

PROGRAM(shared_pointer_reassigned) {
  auto config = std::make_shared<int>(1);
#ifdef __cpp_lib_atomic_shared_ptr
  std::atomic<std::shared_ptr<int>> guarded(config);
#else
  struct {
    std::shared_ptr<int> load() const { return std::atomic_load(&held); }
    void store(std::shared_ptr<int> next) { std::atomic_store(&held, std::move(next)); }
    std::shared_ptr<int> held;
  } guarded{config};
#endif
  together(
      {[&] { assert(*(buggy ? config : guarded.load()) != 0); },  // <shared_pointer_reassigned>
       [&] {
         if (buggy) config = std::make_shared<int>(2);  // <shared_pointer_reassigned>
         guarded.store(std::make_shared<int>(2));
       }});
}

}  // namespace
