// SPDX-License-Identifier: MIT
// A shared library for the tests to load, built with hidden visibility.
#include <ctlpool/ctlpool.hpp>

extern "C" {

[[gnu::visibility("default")]] int nested_get(ctlpool::ThreadPool& pool) {
  return pool.submit([] { return 7; }).get();
}

[[gnu::visibility("default")]] void wait_idle(ctlpool::ThreadPool& pool) { pool.wait_idle(); }
}
