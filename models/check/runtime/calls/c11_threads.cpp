// SPDX-License-Identifier: MIT
// <threads.h>. glibc builds it on its own pthreads by calls that cannot be replaced, and with the
// same layouts, so these go through the public names instead.
#include <pthread.h>
#include <threads.h>

#include <cerrno>

#include "replace.hpp"

namespace ctlpool::check {
namespace {

int c11_result(int error) {
  if (error == ETIMEDOUT) return thrd_timedout;
  if (error == EBUSY) return thrd_busy;
  return error == 0 ? thrd_success : thrd_error;
}

struct C11Start {
  thrd_start_t routine;
  void* argument;
};

void* run_c11_thread(void* argument) {
  const C11Start start = *static_cast<C11Start*>(argument);
  return reinterpret_cast<void*>(static_cast<std::intptr_t>(start.routine(start.argument)));
}

}  // namespace

REPLACE(int, thrd_create, pthread_t* thread, thrd_start_t routine, void* argument) {
  ENTER_OR_FORWARD(thrd_create, thread, routine, argument);
  C11Start* const start = arena_new<C11Start>();
  *start = {routine, argument};
  *self->in_program = true;
  return c11_result(pthread_create(thread, nullptr, run_c11_thread, start));
}
REPLACE(int, thrd_join, pthread_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<std::intptr_t>(returned));
  return c11_result(error);
}
REPLACE(void, thrd_exit, int result) {
  pthread_exit(reinterpret_cast<void*>(static_cast<std::intptr_t>(result)));
}
REPLACE(int, thrd_detach, pthread_t thread) { return c11_result(pthread_detach(thread)); }
REPLACE(int, thrd_sleep, const timespec* time, timespec* left) { return nanosleep(time, left); }
REPLACE(void, thrd_yield, void) { sched_yield(); }
REPLACE(void, call_once, pthread_once_t* flag, void (*initialise)()) {
  pthread_once(flag, initialise);
}

REPLACE(int, mtx_lock, pthread_mutex_t* mutex) { return c11_result(pthread_mutex_lock(mutex)); }
REPLACE(int, mtx_trylock, pthread_mutex_t* mutex) {
  return c11_result(pthread_mutex_trylock(mutex));
}
REPLACE(int, mtx_timedlock, pthread_mutex_t* mutex, const timespec* time) {
  return c11_result(pthread_mutex_timedlock(mutex, time));
}
REPLACE(int, mtx_unlock, pthread_mutex_t* mutex) { return c11_result(pthread_mutex_unlock(mutex)); }
REPLACE(void, mtx_destroy, pthread_mutex_t* mutex) { pthread_mutex_destroy(mutex); }

REPLACE(int, cnd_signal, pthread_cond_t* condition) {
  return c11_result(pthread_cond_signal(condition));
}
REPLACE(int, cnd_broadcast, pthread_cond_t* condition) {
  return c11_result(pthread_cond_broadcast(condition));
}
REPLACE(int, cnd_wait, pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return c11_result(pthread_cond_wait(condition, mutex));
}
REPLACE(int, cnd_timedwait, pthread_cond_t* condition, pthread_mutex_t* mutex,
        const timespec* time) {
  return c11_result(pthread_cond_timedwait(condition, mutex, time));
}
REPLACE(void, cnd_destroy, pthread_cond_t* condition) { pthread_cond_destroy(condition); }

}  // namespace ctlpool::check
