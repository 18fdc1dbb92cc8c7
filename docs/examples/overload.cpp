// SPDX-License-Identifier: MIT
#include <ctlpool/ctlpool.hpp>
#include <iostream>
#include <latch>
#include <memory>
#include <vector>

using namespace ctlpool;
using namespace std::chrono_literals;

int main() {
  std::cout << explain({.core_size = 2, .max_size = 8});

  std::latch release(1);
  ThreadPool pool(presets::bounded_elastic(1, 1));
  pool.execute([&] { release.wait(); });
  pool.execute([] { std::cout << "run by its owner\n"; });

  auto job = [request = std::make_unique<int>(7)] { std::cout << *request << '\n'; };
  if (const Admission admission = pool.try_execute_for(10ms, std::move(job)); !admission) {
    std::cout << to_string(admission.reason()) << '\n';
    job();  // NOLINT(bugprone-use-after-move): a refused callable is not moved from
  }

  std::vector<Task> unrun = pool.shutdown_within(10ms);
  for (Task& task : unrun) task();  // or drop them, which cancels their futures
  release.count_down();
}
