// SPDX-License-Identifier: MIT
// A group's last task meets its waiter or its destructor, and a waiter takes a task that a worker
// was to have.
#include <ctlpool/compose.hpp>

#include "trial.hpp"

namespace ctlpool::model::group_against_last_task {

using Pool = BasicThreadPool<ModelSync>;
using Tasks = BasicTaskGroup<ModelSync>;
using Runs = Guarded<unsigned>;

template <class Body>
void with_pool(Options options, bool is_on_worker, Body body) {
  Trial trial(std::move(options), Spec::does_not_cover);
  set_up([&] { trial->prestart_all_core_threads(); });
  Pool& pool = *trial;
  is_on_worker ? pool.submit([&] { body(pool); }).get() : body(pool);
  trial.finish();
}

void waits(Pool& pool) {
  std::array<Runs, 2> runs;
  Tasks group(pool);
  for (Runs& one : runs) group.run([&one] { ++one.write(); });
  group.wait();
  expect(runs[0].read() == 1 && runs[1].read() == 1, "OneFate: a group's task did not run once");
}

void is_destroyed(Pool& pool) {
  Runs runs;
  Tasks group(pool);
  group.run([&] { ++runs.write(); });
}

void throws(Pool& pool) {
  Runs runs;
  Tasks group(pool);
  group.run([] { throw 1; });
  group.run([&] { ++runs.write(); });
  bool has_thrown = false;
  try {
    group.wait();
  } catch (int) {
    has_thrown = true;
  }
  expect(has_thrown && runs.read() <= 1, "OneFate: a group lost its exception");
}

/// The inner task can run only on the outer one's waiter.
void steals(Pool& pool) {
  Gate taken;
  Gate stolen;
  Tasks group(pool);
  group.run([&] {
    taken.open();
    Tasks inner(pool);
    inner.run([&] { stolen.open(); });
    stolen.wait();
    inner.wait();
  });
  taken.wait();
  group.wait();
}

void loops(Pool& pool) {
  std::array<Runs, 3> runs;
  parallel_for(pool, runs, [](Runs& one) { ++one.write(); });
  for (const Runs& one : runs) expect(one.read() == 1, "OneFate: an iteration did not run once");
}

void loses_task() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  set_up([&] { trial->prestart_core_thread(); });
  Runs runs;
  {
    Tasks group(*trial);
    group.run([&] { ++runs.write(); });
    race(Actor("closer", [&] { trial->shutdown_now(); }), Actor("waiter", [&] {
           const bool is_cancelled = ctlpool::detail::capture([&] { group.wait(); }) != nullptr;
           expect(runs.read() == (is_cancelled ? 0 : 1), "OneFate: wait() has the wrong fate");
         }));
  }
  trial.finish();
}

constexpr const char* promises = "FuturesResolve OneFate";
constexpr Bounds bounds{.preemptions = 2};

const Model plain_model({"group_against_last_task", promises, bounds},
                        [] { with_pool({.core_size = 1}, false, waits); });
const Model worker_model({"group_against_last_task.on_worker", promises, bounds},
                         [] { with_pool({.core_size = 2}, true, waits); });
const Model full_model({"group_against_last_task.full", promises, bounds}, [] {
  with_pool({.core_size = 1, .queue = Queue::handoff()}, false, waits);
});
const Model destructor_model({"group_against_last_task.destructor", promises, {.preemptions = 3}},
                             [] { with_pool({.core_size = 1}, false, is_destroyed); });
const Model throws_model({"group_against_last_task.throws", promises, bounds},
                         [] { with_pool({.core_size = 1}, false, throws); });
const Model steals_model({"group_against_last_task.steals", promises, bounds},
                         [] { with_pool({.core_size = 2}, true, steals); });
const Model loop_model({"group_against_last_task.loop", promises, bounds},
                       [] { with_pool({.core_size = 2}, true, loops); });
const Model stop_model({"group_against_last_task.shutdown_now", promises, bounds}, loses_task);

}  // namespace ctlpool::model::group_against_last_task
