// SPDX-License-Identifier: MIT
#include <assert.h>

int main(void) {
  int sum = 0;
#ifdef BUG
#pragma omp parallel for schedule(dynamic)
#else
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
#endif
  for (int i = 0; i < 3; ++i) sum += i;
  assert(sum == 3);
}
