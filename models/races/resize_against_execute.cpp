// SPDX-License-Identifier: MIT
// A submitter acts on limits that change under it.
#include "trial.hpp"

namespace ctlpool::model::resize_against_execute {

void grow() {
  Trial trial({.core_size = 1});
  set_up([&] { trial.execute(trial.held_job("first task")); });
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { trial.execute(job); }),
       Actor("resizer", [&] { trial.resize(2, 2); }));
  wind_down();
  job.await_start("NoStranding");  // on the new core worker, since the first is held
  trial.finish();
}

void shrink() {
  Trial trial({.core_size = 2});
  set_up([&] { trial->prestart_all_core_threads(); });
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { trial.execute(job); }),
       Actor("resizer", [&] { trial.resize(1, 1); }));
  wind_down();
  expect(Trial::permits() == 1, "WithinMax: the pool did not shrink to its new size");
  trial.finish();
}

void allow_core_timeout() {
  Trial trial({.core_size = 1});
  Job& job = trial.job("task");
  race(Actor("submitter", [&] { trial.execute(job); }),
       Actor("resizer", [&] { trial->allow_core_timeout(true); }));
  wind_down();
  advance_clock(1h);
  settle();
  expect(Trial::permits() == 0, "WithinMax: a sleeper never learnt that it may time out");
  trial.finish();
}

constexpr const char* promises = "NoStranding WithinMax CountExact OneFate";

const Model grow_model({"resize_against_execute.grow", promises, {.preemptions = 4}}, grow);
const Model shrink_model({"resize_against_execute.shrink", promises, {.preemptions = 3}}, shrink);
const Model core_timeout_model(
    {"resize_against_execute.core_timeout", promises, {.preemptions = 4}}, allow_core_timeout);

}  // namespace ctlpool::model::resize_against_execute
