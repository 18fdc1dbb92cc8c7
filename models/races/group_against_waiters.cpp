// SPDX-License-Identifier: MIT
// Threads begin to wait for a group as its last task ends: one that fails, one that its maker runs
// inside run(), or one that has returned a future.
#include <ctlpool/compose.hpp>
#include <functional>
#include <optional>

#include "trial.hpp"

namespace ctlpool::model::group_against_waiters {

using Tasks = BasicTaskGroup<ModelSync>;
using ctlpool::detail::capture;

void failure() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Gate fails;
  {
    Tasks group(*trial);
    set_up([&] {
      group.run([&] {
        fails.wait();
        throw 1;
      });
    });
    const auto waits = [&] {
      expect(capture([&] { group.wait(); }) != nullptr, "SeesFailure: a waiter saw success");
    };
    race(Actor("waiter a", waits), Actor("waiter b", waits), Actor("opener", [&] {
           settle();
           fails.open();
         }));
  }
  trial.finish();
}

/// The waiter destroys the group as soon as it may.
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
  goes_on.open();
  group->wait();
  group.reset();
  relying_on("GroupWaits", [&] { expect(runs.read() == 1, "a wait left a task behind"); });
  trial.finish();
}

void returned_future() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  set_up([&] { trial->prestart_core_thread(); });
  Promise<void, ModelSync> reply;
  {
    Tasks group(*trial);
    group.run([&] { return reply.future(); });
    race(Actor("producer", [&] { reply.set_exception(std::make_exception_ptr(1)); }),
         Actor("waiter", [&] {
           expect(capture([&] { group.wait(); }) != nullptr, "SeesFailure: an error was lost");
         }));
  }
  trial.finish();
}

/// Whoever finishes the second half of a subtree joins the two.
void reduction() {
  Trial trial({.core_size = 2}, Spec::does_not_cover);
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& caller = trial.job("caller");
  caller.action = [&] {
    const auto append = [](int left, int right) { return left * (right < 10 ? 10 : 1000) + right; };
    expect(parallel_reduce(*trial, 1, 4, 9, std::identity(), append) == 9123,
           "GroupWaits: a reduction lost a result, or their order");
  };
  trial.execute(caller);
  trial.finish();
}

constexpr const char* promises = "GroupWaits SeesFailure";

const Model failure_model({"group_against_waiters.failure", promises, {.preemptions = 2}}, failure);
const Model inside_model({"group_against_waiters.inside_run",
                          promises,
                          {.preemptions = 2, .time_passes = true}},
                         inside_run);
const Model future_model({"group_against_waiters.future", promises, {.preemptions = 2}},
                         returned_future);
const Model reduction_model({"group_against_waiters.reduction", promises, {.preemptions = 2}},
                            reduction);

}  // namespace ctlpool::model::group_against_waiters
