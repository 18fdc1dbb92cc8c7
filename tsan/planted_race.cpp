// SPDX-License-Identifier: MIT
// Two tasks write one counter with nothing to order them. ThreadSanitizer must fail this program.
#include <atomic>
#include <cstdint>
#include <ctlpool/ctlpool.hpp>
#include <thread>

int main() {
  // Eight bytes to itself: ThreadSanitizer remembers only a few accesses to each such word, and
  // loads of a neighbour would push the first write out.
  std::uint64_t unguarded = 0;
  std::atomic<int> arrivals{0};  // relaxed: it lines the tasks up, and orders nothing
  const auto await_arrivals = [&](int count) {
    while (arrivals.load(std::memory_order_relaxed) < count) std::this_thread::yield();
  };
  const auto race = [&] {
    // In turn, because ThreadSanitizer can miss two accesses at the very same instant.
    const int turn = arrivals.fetch_add(1, std::memory_order_relaxed);
    await_arrivals(2 + turn);
    ++unguarded;
    arrivals.fetch_add(1, std::memory_order_relaxed);
    await_arrivals(4);
  };
  ctlpool::ThreadPool pool(ctlpool::presets::fixed(2));
  pool.execute(race);
  pool.execute(race);
}
