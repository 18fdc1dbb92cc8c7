// SPDX-License-Identifier: MIT
#include "both.h"

static int lock, count;

static void* add(void* unused) {
  for (int was_held = 1; was_held;) {
#ifdef BUG
    __asm__ volatile("movl %1, %0" : "=r"(was_held) : "m"(lock) : "memory");
    if (!was_held) __asm__ volatile("movl $1, %0" : "=m"(lock) : : "memory");
#else
    __asm__ volatile("xchgl %0, %1" : "+r"(was_held), "+m"(lock) : : "memory");
#endif
  }
  ++count;
  __asm__ volatile("movl $0, %0" : "=m"(lock) : : "memory");
  return unused;
}

int main(void) {
  both(add, add);
  assert(count == 2);
}
