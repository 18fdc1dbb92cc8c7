// SPDX-License-Identifier: MIT
// What every route must build and run.
#include <cstdio>
#include <ctlpool/ctlpool.hpp>

int main() {
  ctlpool::ThreadPool pool(ctlpool::Options{.core_size = 2});
  std::printf("%d\n", pool.submit([] { return 6 * 7; }).get());
}
