// SPDX-License-Identifier: MIT
// Locks, threads and stacks that are used outside their lives.
#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <future>

#include "program.hpp"

namespace {

PROGRAM(destroyed_while_held) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  together({[&] {
    pthread_mutex_lock(&mutex);
    if (!buggy) pthread_mutex_unlock(&mutex);
  }});
  pthread_mutex_destroy(&mutex);  // <destroyed_while_held>
}

PROGRAM(destroyed_while_awaited) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
  bool stops = false;
  const std::jthread poller([&] {
    const timespec deadline{std::time(nullptr) + 1, 0};
    pthread_mutex_lock(&mutex);
    while (!stops && pthread_cond_timedwait(&wake, &mutex, &deadline) == 0) continue;
    pthread_mutex_unlock(&mutex);
  });
  pthread_mutex_lock(&mutex);
  stops = true;
  if (!buggy) pthread_cond_broadcast(&wake);
  pthread_mutex_unlock(&mutex);
  pthread_cond_destroy(&wake);  // <destroyed_while_awaited>
}

PROGRAM(used_after_destruction) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_destroy(&mutex);
  if (!buggy) pthread_mutex_init(&mutex, nullptr);
  together({[&] { pthread_mutex_lock(&mutex); }});  // <used_after_destruction>
}

PROGRAM(posted_after_destruction) {
  sem_t items{};
  sem_destroy(&items);
  if (!buggy) sem_init(&items, 0, 0);
  together({[&] { sem_post(&items); }});  // <posted_after_destruction>
}

PROGRAM(foreign_read_unlock) {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_rdlock(&lock);
  together({[&] {
    if (!buggy) pthread_rwlock_rdlock(&lock);
    pthread_rwlock_unlock(&lock);  // <foreign_read_unlock>
  }});
}

PROGRAM(robust_owner_died) {
  pthread_mutexattr_t attributes{};
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_t mutex{};
  pthread_mutex_init(&mutex, &attributes);
  const auto use = [&] {
    const int error = pthread_mutex_lock(&mutex);
    assert(error == 0 || error == EOWNERDEAD);
    if (error != 0 && !buggy) pthread_mutex_consistent(&mutex);
    pthread_mutex_unlock(&mutex);
  };
  together({[&] { pthread_mutex_lock(&mutex); }, use});
  use();
  use();
}

PROGRAM(local_of_ended_thread) {
  std::jthread helper;
  together({[&] {
    int result = 0;
    helper = std::jthread([&result] { result = 1; });  // <local_of_ended_thread>
    if (!buggy) helper.join();
  }});
}

// No step lies between the helper's word and its last write.
PROGRAM(local_used_after_the_word) {
  std::jthread helper;
  together({[&] {
    int result = 0;
    std::promise<void> done;
    const std::future<void> is_done = done.get_future();
    helper = std::jthread([&result, buggy, word = std::move(done)]() mutable {
      if (!buggy) result = 1;
      word.set_value();
      if (buggy) result = 1;  // <local_used_after_the_word>
    });
    is_done.wait();
  }});
}

PROGRAM(own_stack_freed_early) {
  constexpr std::size_t size = std::size_t{256} * 1024;
  void* const stack = std::aligned_alloc(4096, size);
  pthread_attr_t attributes{};
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, size);
  const auto work = [](void* bottom) -> void* {
    const char local = 0;
    assert(&local > bottom && &local < static_cast<char*>(bottom) + size);
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, &attributes, work, stack);
  if (!buggy) pthread_join(thread, nullptr);
  std::free(stack);  // <own_stack_freed_early>
}

PROGRAM(thread_id_returns) {
  std::map<std::thread::id, int> users;
  for (int user = 0; user < 2; ++user) {
    together({[&] {
      assert(users.emplace(std::this_thread::get_id(), user).second);
      if (!buggy) users.clear();
    }});
  }
}

PROGRAM(ready_before_the_thread_ends) {
  static int total = 0;
  struct Tally {
    ~Tally() { ++total; }
  };
  std::promise<void> done;
  const std::future<void> finished = done.get_future();
  const std::jthread worker([&] {
    thread_local const Tally tally;
    buggy ? done.set_value() : done.set_value_at_thread_exit();
  });
  finished.wait();
  assert(total == 1);
}

}  // namespace
