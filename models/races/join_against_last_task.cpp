// SPDX-License-Identifier: MIT
// A group is joined as its last task ends: one that fails, one that only a waiting worker can run,
// or one that its maker runs inside run().
#include <ctlpool/compose.hpp>
#include <optional>

#include "trial.hpp"

namespace ctlpool::model::join_against_last_task {

using Tasks = BasicTaskGroup<ModelSync>;
using Joined = Future<void, ModelSync>;
using ctlpool::detail::capture;

void failure() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  set_up([&] { trial->prestart_core_thread(); });
  {
    Tasks group(*trial);
    group.run([] { throw 1; });
    const Joined joined = group.join();
    expect(capture([&] { joined.get(); }) != nullptr, "SeesFailure: a join saw success");
  }
  trial.finish();
}

/// The task that made the inner group has ended, as a coroutine's does.
void only_worker() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Guarded<unsigned> runs;
  Job& waiter = trial.job("waiter");
  waiter.action = [&] {
    std::optional<Tasks> inner;
    Tasks outer(*trial);
    outer.run([&] {
      inner.emplace(*trial).run([&] { ++runs.write(); });
      return inner->join();
    });
    outer.wait();
    expect(runs.read() == 1, "GroupWaits: a join left a task behind");
  };
  trial.execute(waiter);
  trial.finish();
}

void inside_run() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Guarded<unsigned> runs;
  std::optional<Tasks> group;
  Gate started;
  Gate goes_on;
  Job& maker = trial.job("maker");
  maker.action = [&] {
    Tasks others(*trial);
    for (int posted = 0; posted < 2; ++posted) others.run([] {});
    group.emplace(*trial).run([&] {
      started.open();
      goes_on.wait();
      ++runs.write();
    });
  };
  set_up([&] { trial.execute(maker); });
  started.wait();
  {
    const DetachedThread watcher;
    const Joined joined = group->join();
    goes_on.open();
    joined.get();
    relying_on("GroupWaits", [&] { expect(runs.read() == 1, "a join left a task behind"); });
    group.reset();
  }
  trial.finish();
}

constexpr const char* promises = "GroupWaits SeesFailure";

const Model failure_model({"join_against_last_task.failure", promises, {.preemptions = 2}},
                          failure);
const Model worker_model({"join_against_last_task.only_worker", promises, {.preemptions = 1}},
                         only_worker);
const Model inside_model({"join_against_last_task.inside_run",
                          promises,
                          {.preemptions = 1, .time_passes = true}},
                         inside_run);

}  // namespace ctlpool::model::join_against_last_task
