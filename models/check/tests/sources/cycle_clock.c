// SPDX-License-Identifier: MIT
#include <assert.h>
#include <unistd.h>
#include <x86intrin.h>

#include "both.h"

static void* rest(void* unused) {
  const unsigned long long start = __rdtsc();
#ifndef BUG
  usleep(100000);
#endif
  assert(__rdtsc() - start > 50000000);
  return unused;
}

int main(void) { both(rest, rest); }
