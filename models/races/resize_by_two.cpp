// SPDX-License-Identifier: MIT
// One resize that must start, or end, more than one worker.
#include "trial.hpp"

namespace ctlpool::model::resize_by_two {

void grow(Growth growth) {
  Trial trial({.core_size = 1, .max_size = 1, .growth = growth});
  Job& second = trial.held_job("second task");
  Job& third = trial.held_job("third task");
  set_up([&] {
    trial.execute(trial.held_job("first task"));
    trial.execute(second);
    trial.execute(third);
  });
  trial.resize(growth == Growth::threads_first ? 1 : 3, 3);
  wind_down();
  second.await_start("NoStranding");
  third.await_start("NoStranding");
  trial.finish();
}

void shrink() {
  Trial trial({.core_size = 3});
  set_up([&] { trial->prestart_all_core_threads(); });
  trial->set_core_size(1);
  trial->set_max_size(1);
  wind_down();
  expect(Trial::permits() == 1, "WithinMax: the pool did not shrink to just its new size");
  trial.finish();
}

constexpr const char* promises = "NoStranding WithinMax GrowsFirst CountExact";

const Model core_model({"resize_by_two.core", promises, {.preemptions = 2}},
                       [] { grow(Growth::queue_first); });
const Model max_model({"resize_by_two.max", promises, {.preemptions = 2}},
                      [] { grow(Growth::threads_first); });
const Model shrink_model({"resize_by_two.shrink", promises, {.preemptions = 2}}, shrink);

}  // namespace ctlpool::model::resize_by_two
