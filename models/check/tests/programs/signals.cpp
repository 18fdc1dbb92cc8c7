// SPDX-License-Identifier: MIT
// Signals, cancellation, and the failures that --faults brings.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "program.hpp"

namespace {

volatile std::sig_atomic_t was_signalled = 0;

void handle(int number, int flags = 0) {
  struct sigaction action {};
  action.sa_handler = [](int) { was_signalled = 1; };
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}

sigset_t block(int number) {
  sigset_t set{};
  sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return set;
}

pthread_t start(const Body& body) {
  pthread_t thread{};
  const auto run = [](void* kept) -> void* {
    (*static_cast<const Body*>(kept))();
    return nullptr;
  };
  assert(pthread_create(&thread, nullptr, run, const_cast<Body*>(&body)) == 0);
  return thread;
}

PROGRAM(flag_then_pause) {
  handle(SIGUSR1);
  block(SIGUSR1);
  std::jthread server([&] {
    const sigset_t none{};
    if (buggy) pthread_sigmask(SIG_SETMASK, &none, nullptr);
    while (was_signalled == 0) buggy ? pause() : sigsuspend(&none);  // <flag_then_pause>
  });
  pthread_kill(server.native_handle(), SIGUSR1);
}

PROGRAM(signal_ends_a_wait) {
  handle(SIGUSR1, buggy ? 0 : SA_RESTART);
  sem_t filled{};
  sem_init(&filled, 0, 0);
  std::jthread consumer([&] { assert(sem_wait(&filled) == 0); });
  pthread_kill(consumer.native_handle(), SIGUSR1);
  sem_post(&filled);
}

PROGRAM(signal_blocked_too_late) {
  if (!buggy) block(SIGTERM);
  const std::jthread waiter([] {
    const sigset_t set = block(SIGTERM);
    int number = 0;
    assert(sigwait(&set, &number) == 0 && number == SIGTERM);
  });
  block(SIGTERM);
  kill(getpid(), SIGTERM);
}

PROGRAM(alarm_ends_a_sleep) {
  handle(SIGALRM);
  alarm(buggy ? 0 : 60);
  together({[] {}});
  if (sigset_t old = block(SIGALRM); was_signalled == 0) {
    sigemptyset(&old);
    sigsuspend(&old);
  }
}

PROGRAM(cancelled_with_the_mutex) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  const Body work = [&] {
    pthread_mutex_lock(&mutex);
    const std::unique_ptr<pthread_mutex_t, int (*)(pthread_mutex_t*)> held(buggy ? nullptr : &mutex,
                                                                           pthread_mutex_unlock);
    while (true) pthread_cond_wait(&never, &mutex);
  };
  const pthread_t worker = start(work);
  pthread_cancel(worker);
  void* result = nullptr;
  assert(pthread_join(worker, &result) == 0 && result == PTHREAD_CANCELED);
  pthread_mutex_lock(&mutex);  // <cancelled_with_the_mutex>
}

PROGRAM(cancelled_halfway) {
  std::array<int, 2> ends{};
  assert(pipe(ends.data()) == 0);
  int balance = 0;
  const Body work = [&] {
    if (!buggy) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    --balance;
    assert(write(ends[1], "x", 1) == 1);
    ++balance;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
    for (char byte = 0; read(ends[0], &byte, 1) == 1;) continue;
  };
  const pthread_t worker = start(work);
  pthread_cancel(worker);
  pthread_join(worker, nullptr);
  assert(balance == 0);
}

PROGRAM(fault_in_pthread_create) {
  pthread_t thread{};
  const int error = pthread_create(
      &thread, nullptr, [](void* same) { return same; }, nullptr);
  if (error == 0 || buggy) pthread_join(thread, nullptr);
}

PROGRAM(fault_in_malloc) {
  static std::mutex mutex;
  mutex.lock();
  void* const memory = std::malloc(8);
  if (memory != nullptr || !buggy) mutex.unlock();
  std::free(memory);
  mutex.lock();
}

PROGRAM(fault_in_a_wait) {
  handle(SIGWINCH);
  static sem_t finished{};
  sem_init(&finished, 0, 0);
  pthread_t thread{};
  const auto post = [](void* same) { return sem_post(&finished) == 0 ? same : nullptr; };
  if (pthread_create(&thread, nullptr, post, nullptr) != 0) return;
  while (sem_wait(&finished) != 0) assert(errno == EINTR && !buggy);
  pthread_join(thread, nullptr);
}

}  // namespace
