// SPDX-License-Identifier: MIT
#include "both.h"

static int highest = -1;

static void offer(int own) {
  const int before = __atomic_fetch_max(&highest, own, __ATOMIC_SEQ_CST);
#ifdef BUG
  assert(__atomic_fetch_max(&highest, 0, __ATOMIC_SEQ_CST) == (before > own ? before : own));
#endif
  assert(before != own);
}

static void* offer_one(void* unused) { return offer(1), unused; }
static void* offer_two(void* unused) { return offer(2), unused; }

int main(void) {
  both(offer_two, offer_one);
  assert(highest == 2);
}
