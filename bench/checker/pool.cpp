// SPDX-License-Identifier: MIT
#include <ctlpool/ctlpool.hpp>

int main() {
  ctlpool::ThreadPool pool({.core_size = 2});
  const auto first = pool.submit([] { return 1; });
  const auto second = pool.submit([] { return 2; });
  return first.get() + second.get() == 3 ? 0 : 1;
}
