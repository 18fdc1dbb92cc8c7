// SPDX-License-Identifier: MIT
// A queue of more than few_entries: husks leave room without a purge, and are purged once there
// are more than so many.
#include "trial.hpp"

namespace ctlpool::model::husks_against_offer {

struct FullQueue {
  FullQueue() {
    set_up([&] {
      trial.execute(running);
      for (Job::Result& result : queued) result = trial->submit([] {});
    });
  }

  [[nodiscard]] bool takes_one() {
    return static_cast<bool>(trial->try_execute([] {}));
  }

  Trial trial{{.core_size = 1, .queue = Queue::bounded(3), .rejection = Rejection::block},
              Spec::does_not_cover};
  Job& running = trial.held_job("running task");
  std::array<Job::Result, 3> queued;
};

/// Each cancel makes room for exactly one, whether or not another's cancel is purging.
void each_replaces_its_own() {
  FullQueue full;
  const auto replace = [&](std::size_t at) {
    full.queued.at(at).cancel();
    expect(full.takes_one(), "OneFate: a cancelled task kept its place");
  };
  set_up([&] { replace(0); });
  race(Actor("caller a", [&] { replace(1); }), Actor("caller b", [&] { replace(2); }));
  wind_down();
  expect(!full.takes_one(), "OneFate: the queue holds more than its capacity");
  expect(full.trial->purge() == 0, "OneFate: husks pile up");
  full.trial.finish();
}

/// Room that a cancel made is not there a second time once a worker has taken the husk.
void against_pop() {
  FullQueue full;
  Job& next = full.trial.held_job("next task");
  full.running.released.open();
  full.queued[0].cancel();
  wind_down();
  full.trial.execute(next);
  settle();
  unsigned taken = 0;
  while (taken < 5 && full.takes_one()) ++taken;
  expect(taken == 3, "OneFate: the queue does not hold exactly its capacity");
  full.trial.finish();
}

void blocked_submit() {
  FullQueue full;
  race(Actor("submitter", [&] { relying_on("NoStranding", [&] { full.trial->execute([] {}); }); }),
       Actor("canceller", [&] { full.queued[1].cancel(); }));
  full.trial.finish();
}

constexpr const char* promises = "OneFate";

const Model plain_model({"husks_against_offer", promises, {.preemptions = 3}},
                        each_replaces_its_own);
const Model pop_model({"husks_against_offer.pop", promises, {.preemptions = 3}}, against_pop);
const Model blocked_model({"husks_against_offer.blocked", promises, {.preemptions = 4}},
                          blocked_submit);

}  // namespace ctlpool::model::husks_against_offer
