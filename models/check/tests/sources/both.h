// SPDX-License-Identifier: MIT
// Each program here is right as it stands, and has a bug under -DBUG.
#include <assert.h>
#include <pthread.h>

static inline void both(void* (*one)(void*), void* (*other)(void*)) {
  pthread_t thread;
  pthread_create(&thread, 0, one, 0);
  other(0);
  pthread_join(thread, 0);
}
