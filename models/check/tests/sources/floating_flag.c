// SPDX-License-Identifier: MIT
#include "both.h"
#ifdef BUG
#define ORDER __ATOMIC_RELAXED
#else
#define ORDER __ATOMIC_RELEASE
#endif

static double progress;
static int result;

static void* work(void* unused) {
  result = 42;
  __atomic_fetch_add(&progress, 0.5, ORDER);
  return unused;
}

static void* look(void* unused) {
  if (__atomic_fetch_sub(&progress, 0.25, __ATOMIC_ACQUIRE) == 0.5) assert(result == 42);
  return unused;
}

int main(void) {
  both(work, look);
  assert(progress == 0.25);
}
