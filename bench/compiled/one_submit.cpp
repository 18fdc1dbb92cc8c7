// SPDX-License-Identifier: MIT
// A file that uses a pool which another file has made.
#include <ctlpool/ctlpool.hpp>

int answer(ctlpool::ThreadPool& pool) {
  return pool.submit([] { return 6 * 7; }).get();
}
