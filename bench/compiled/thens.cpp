// SPDX-License-Identifier: MIT
// A chain of THENS continuations, each of a type of its own.
#include <ctlpool/compose.hpp>

template <int Count>
ctlpool::Future<int> chain(ctlpool::ThreadPool& pool) {
  if constexpr (Count == 0) {
    return pool.submit([] { return 0; });
  } else {
    return chain<Count - 1>(pool).then(pool, [](int sum) { return sum + Count; });
  }
}

int main() {
  ctlpool::ThreadPool pool;
  return chain<THENS>(pool).get();
}
