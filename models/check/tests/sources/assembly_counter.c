// SPDX-License-Identifier: MIT
#include "both.h"
#ifdef BUG
#define PREFIX ""
#else
#define PREFIX "lock; "
#endif

static long counts[2];

static void* add(void* unused) {
  __asm__ volatile(PREFIX "incq (%0,%1,8)" : : "r"(counts), "r"(1L) : "memory");
  return unused;
}

int main(void) {
  both(add, add);
  assert(counts[1] == 2);
}
