// SPDX-License-Identifier: MIT
// Groups that a thread outside the pool fills with more than a thousand tasks.
#include <atomic>
#include <ctlpool/compose.hpp>
#include <memory>
#include <stdexcept>
#include <thread>

#include "support/any_pool.hpp"

namespace test::flat_groups {

constexpr int many = 4000;

/// Each of its tasks holds a share of `runs`.
struct Flat {
  explicit Flat(ThreadPool& pool) : group(pool) {}

  void fill(int tasks = many) {
    for (; tasks != 0; --tasks) group.run(Action([own = runs] { ++*own; }));
  }

  const std::shared_ptr<std::atomic<int>> runs = std::make_shared<std::atomic<int>>(0);
  TaskGroup group;
};

TEST_CASE("A flat group runs each task once, and never on its maker", "[flat_groups]") {
  ThreadPool pool({.core_size = GENERATE(1U, 3U)});
  Flat flat(pool);
  for (int round = 1; round <= 2; ++round) {
    flat.fill();
    std::thread::id thread;
    flat.group.run(Action([&] { thread = std::this_thread::get_id(); }));
    flat.group.wait();
    CHECK((*flat.runs == round * many && flat.runs.use_count() == 1));
    CHECK((thread != std::thread::id() && thread != std::this_thread::get_id()));
  }
}

TEST_CASE("Past the first thousand, the pool gets a task for each worker and one more",
          "[flat_groups]") {
  const bool is_bounded = GENERATE(false, true);
  ThreadPool pool(
      {.core_size = 2, .queue = is_bounded ? Queue::bounded(many) : Queue::unbounded()});
  Gate gate;
  gate.occupy(pool, 2);
  Flat flat(pool);
  flat.fill();
  CHECK(pool.stats().queued == (is_bounded ? many : 1024 + 3));
  flat.group.cancel();
  flat.group.wait();
  CHECK((*flat.runs == 0 && flat.runs.use_count() == 1 && pool.stats().queued == 0));
  flat.fill(1000);
  CHECK(pool.stats().queued == 1000);
}

TEST_CASE("The only worker may wait for a flat group, and a failure ends it", "[flat_groups]") {
  ThreadPool pool({.core_size = 1});
  Flat flat(pool);
  Gate gate;
  const Future<void> waiter = pool.submit(Action([&] {
    gate.task()();
    flat.group.wait();
  }));
  flat.fill();
  flat.group.run(Action([] { throw std::runtime_error("late"); }));
  flat.fill();
  gate.open();
  CHECK_THROWS_WITH(waiter.get(), "late");
  CHECK((*flat.runs == many && flat.runs.use_count() == 1));
}

TEST_CASE("A flat group makes way for the pool's other tasks", "[flat_groups]") {
  ThreadPool pool({.core_size = 1});
  Gate gate;
  gate.occupy(pool);
  Flat flat(pool);
  flat.fill(2 * many);
  const Future<int> seen = pool.submit(std::function<int()>([&] { return flat.runs->load(); }));
  gate.open();
  CHECK(seen.get() == 3 * 1024);
  flat.group.wait();
}

TEST_CASE("shutdown_now stops a flat group, and hands back the rest", "[flat_groups]") {
  ThreadPool pool({.core_size = 1});
  Gate first;
  Gate middle;
  first.occupy(pool);
  Flat flat(pool);
  flat.fill(1500);
  flat.group.run(middle.task());
  flat.fill(1500);
  first.open();
  middle.await_arrivals(1);
  std::vector<Task> unrun = pool.shutdown_now();
  const int what = GENERATE(0, 1, 2);
  if (what == 0) unrun.clear();
  middle.open();
  pool.await_termination();
  CHECK(*flat.runs == 1500);
  if (what == 1) {
    for (Task& task : unrun) task();
    flat.group.wait();
    CHECK(*flat.runs == 3000);
  } else {
    unrun.clear();
    CHECK(thrown<CancelledError>([&] { flat.group.wait(); }).reason() ==
          (what == 0 ? CancelReason::shutdown : CancelReason::dropped));
  }
  CHECK(flat.runs.use_count() == 1);
}

TEST_CASE("With no thread to be had, a flat group's maker runs its tasks", "[flat_groups]") {
  Threads threads;
  threads.fail = true;
  ThreadPool pool({.core_size = 1, .thread_factory = threads.factory()});
  Flat flat(pool);
  flat.fill(1030);
  CHECK(*flat.runs == 1030);
}

TEST_CASE("A cancelled flat group has destroyed its tasks, whichever thread waits",
          "[flat_groups]") {
  ThreadPool pool({.core_size = 1});
  Gate gate;
  gate.occupy(pool);
  Flat flat(pool);
  flat.fill();
  flat.group.cancel();
  std::thread([&] { flat.group.wait(); }).join();
  CHECK((*flat.runs == 0 && flat.runs.use_count() == 1));
}

}  // namespace test::flat_groups
