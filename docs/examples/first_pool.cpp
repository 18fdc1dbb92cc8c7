// SPDX-License-Identifier: MIT
#include <ctlpool/ctlpool.hpp>
#include <iostream>

int main() {
  ctlpool::ThreadPool pool({.core_size = 2, .max_size = 8, .queue = ctlpool::Queue::bounded(1024)});
  pool.execute([] { /* fire and forget */ });
  ctlpool::Future<int> answer = pool.submit([] { return 6 * 7; });
  std::cout << answer.get() << '\n';
}  // the destructor runs what is queued, then joins every thread
