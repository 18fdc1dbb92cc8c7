// SPDX-License-Identifier: MIT
// Retries with a time limit and a growing pause, in a group that one failure would stop.
#include <ctlpool/compose.hpp>
#include <iostream>
#include <stdexcept>
#include <string>

using namespace ctlpool;
using namespace std::chrono_literals;

std::string fetch(int attempt) {
  if (attempt < 3) throw std::runtime_error("the server is busy");
  return "fetched at attempt " + std::to_string(attempt);
}

Future<std::string> fetch_patiently(ThreadPool& pool, ScheduledPool& timers, std::stop_token stop) {
  for (int attempt = 1;; ++attempt) {
    try {
      const Future<std::string> one = pool.submit([attempt] { return fetch(attempt); });
      co_return co_await with_timeout(timers, one, 30s);
    } catch (const std::runtime_error&) {
      if (attempt == 5) throw;
    }
    co_await sleep_for(timers, 1ms * (1 << attempt), stop);  // throws once a stop is requested
  }
}

Future<void> print_two(ThreadPool& pool, ScheduledPool& timers) {
  std::string pages[2];
  TaskGroup group(pool);
  for (std::string& page : pages) {
    group.run([&](std::stop_token stop) -> Future<void> {
      page = co_await fetch_patiently(pool, timers, stop);
    });
  }
  co_await group.join();  // the first failure stops the others, and comes out here
  std::cout << pages[0] << '\n' << pages[1] << '\n';
}

int main() {
  ScheduledPool timers({.core_size = 1});
  ThreadPool pool;
  print_two(pool, timers).get();
}
