// SPDX-License-Identifier: MIT
// A real task on a pool that needs nothing but core/.
#include <cstdio>

#include "mini_pool.hpp"

int main() {
  int answer = 0;
  {
    MiniPool<> pool(2);
    if (!pool.execute([&answer] { answer = 6 * 7; })) return 1;
  }
  std::printf("%d\n", answer);
}
