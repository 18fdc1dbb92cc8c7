// SPDX-License-Identifier: MIT
// One thread grows the pool and another shrinks it, with tasks waiting. The last one holds, whole.
#include "trial.hpp"

namespace ctlpool::model::resize_against_resize {

void run() {
  Trial trial({.core_size = 2});
  set_up([&] {
    trial.execute(trial.held_job("task a"));
    trial.execute(trial.held_job("task b"));
    trial.execute(trial.job("queued task"));
  });
  race(Actor("grower", [&] { trial.resize(3, 3); }),
       Actor("shrinker", [&] { trial.resize(1, 1); }));
  const Stats stats = trial->stats();
  expect(stats.core_size == stats.max_size, "WithinMax: the limits are a mix of two calls");
  trial.finish();
}

constexpr const char* promises = "WithinMax NoStranding CountExact";

const Model plain_model({"resize_against_resize", promises, {.preemptions = 4}}, run);

}  // namespace ctlpool::model::resize_against_resize
