// SPDX-License-Identifier: MIT
#include <assert.h>
#include <omp.h>

int main(void) {
  int sum = 0, cells[2] = {0}, order = 0, singles = 0, visits = 0, sections = 0;
#pragma omp parallel num_threads(2)
  {
    cells[omp_get_thread_num()] = 1;
#ifndef BUG
#pragma omp barrier
#endif
    assert(cells[1 - omp_get_thread_num()] == 1);
#pragma omp for schedule(dynamic) ordered reduction(+ : sum) nowait
    for (int i = 3; i > 0; --i) {
      sum += i;
#pragma omp ordered
      order = 10 * order + i;
    }
#pragma omp single
    ++singles;
#pragma omp critical(named)
    ++visits;
  }
#pragma omp parallel sections reduction(| : sections)
  {
    sections |= 1;
#pragma omp section
    sections |= 2;
  }
  assert(sum == 6 && order == 321 && singles == 1 && visits == 2 && sections == 3);
}
