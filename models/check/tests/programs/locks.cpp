// SPDX-License-Identifier: MIT
// Mutexes of every kind, and condition variables.
#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "program.hpp"

namespace {

PROGRAM(lock_order) {
  std::mutex accounts;
  std::mutex ledger;
  together({[&] {
              const std::lock_guard first(accounts);
              const std::lock_guard second(ledger);  // <lock_order>
            },
            [&] {
              if (!buggy) return (void)std::scoped_lock(ledger, accounts);
              const std::lock_guard first(ledger);
              const std::lock_guard second(accounts);  // <lock_order>
            }});
}

PROGRAM(check_then_act) {
  std::recursive_mutex mutex;
  int seats = 1;
  const auto book = [&] {
    std::unique_lock outer(mutex);
    if (seats == 0) return;
    if (buggy) outer.unlock();
    const std::lock_guard inner(mutex);
    --seats;
  };
  together({book, book, book});
  assert(seats == 0);  // <check_then_act>
}

PROGRAM(try_lock_skips_work) {
  std::mutex mutex;
  int done = 0;
  const auto work = [&] {
    if (!mutex.try_lock()) {
      if (buggy) return;
      mutex.lock();
    }
    ++done;
    mutex.unlock();
  };
  together({work, work});
  assert(done == 2);
}

PROGRAM(timed_lock_ignored) {
  std::timed_mutex mutex;
  int count = 0;
  const auto add = [&] {
    std::unique_lock lock(mutex, 1h);
    if (!lock && !buggy) lock.lock();
    ++count;  // <timed_lock_ignored>
  };
  together({add, add});
}

PROGRAM(write_under_shared_lock) {
  std::shared_mutex mutex;
  int hits = 0;
  const auto read = [&] {
    const std::shared_lock lock(mutex);
    assert(hits <= 1);  // <write_under_shared_lock>
  };
  together({read, read, [&] {
              buggy ? mutex.lock_shared() : mutex.lock();
              ++hits;  // <write_under_shared_lock>
              buggy ? mutex.unlock_shared() : mutex.unlock();
            }});
}

PROGRAM(spin_lock_kept) {
  pthread_spinlock_t lock;
  pthread_spin_init(&lock, 0);
  int count = 0;
  const auto add = [&] {
    pthread_spin_lock(&lock);  // <spin_lock_kept>
    if (++count != 1 || !buggy) pthread_spin_unlock(&lock);
  };
  together({add, add});
}

PROGRAM(foreign_unlock) {
  std::mutex mutex;
  mutex.lock();
  const auto unlock = [&] { mutex.unlock(); };  // <foreign_unlock>
  buggy ? together({unlock}) : unlock();
}

struct Mailbox {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> closed = false;

  void close(bool without_lock) {
    std::unique_lock lock(mutex, std::defer_lock);
    if (!without_lock) lock.lock();
    closed = true;
    changed.notify_all();  // <lost_notify>
  }
  void await_close() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return closed.load(); });  // <lost_notify>
  }
};

PROGRAM(lost_notify) {
  const auto box = std::make_unique<Mailbox>();  // <lost_notify>
  together({[&] { box->await_close(); }, [&] { box->close(buggy); }});
}

PROGRAM(one_of_two_woken) {
  std::mutex mutex;
  std::condition_variable_any opened;
  bool is_open = false;
  const auto wait = [&] {
    std::unique_lock lock(mutex);
    opened.wait(lock, [&] { return is_open; });  // <one_of_two_woken>
  };
  together({wait, wait, [&] {
              const std::lock_guard lock(mutex);
              is_open = true;
              buggy ? opened.notify_one() : opened.notify_all();  // <one_of_two_woken>
            }});
}

PROGRAM(spurious_wake_up) {
  Mailbox box;
  together({[&] {
              std::unique_lock lock(box.mutex);
              while (!box.closed) {
                box.changed.wait(lock);
                if (buggy) break;
              }
              assert(box.closed);
            },
            [&] { box.close(false); }});
}

PROGRAM(late_round_of_a_loop) {
  std::mutex mutex;
  int stage = 0;
  std::thread watcher([&] {
    const std::lock_guard lock(mutex);
    assert(stage != (buggy ? 7 : 11));
  });
  for (int next = 1; next <= 10; ++next) {
    const std::lock_guard lock(mutex);
    stage = next;
  }
  watcher.join();
}

}  // namespace
