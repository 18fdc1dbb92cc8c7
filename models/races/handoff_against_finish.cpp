// SPDX-License-Identifier: MIT
// A caller sees its future done and submits again, while the worker is still on its way to park.
#include "trial.hpp"

namespace ctlpool::model::handoff_against_finish {

void call_once(Trial& trial) {
  const bool is_accepted = static_cast<bool>(trial->try_execute([] {}));
  expect(is_accepted, "OneFate: a pool that had a free worker refused a task");
}

void call_twice(Trial& trial) {
  trial->submit([] {}).wait();
  call_once(trial);
}

void one_caller(std::size_t max) {
  Trial trial({.core_size = 0, .max_size = max, .queue = Queue::handoff()});
  call_twice(trial);
  expect(trial->stats().largest_pool_size == 1, "WithinMax: the pool grew beside a free worker");
  trial.finish();
}

void two_callers() {
  Trial trial({.core_size = 2, .queue = Queue::handoff()});
  set_up([&] { trial->prestart_all_core_threads(); });
  race(Actor("caller a", [&] { call_twice(trial); }), Actor("caller b", [&] { call_once(trial); }));
  trial.finish();
}

void after_prestart() {
  Trial trial({.core_size = 1, .queue = Queue::handoff()}, Spec::follows, StartHook::none);
  trial->prestart_core_thread();
  call_twice(trial);
  trial.finish();
}

constexpr const char* promises = "OneFate";

const Model plain_model({"handoff_against_finish", promises, {.preemptions = 3, .timeouts = 1}},
                        [] { one_caller(1); });
const Model cached_model({"handoff_against_finish.cached", promises, {.preemptions = 3}},
                         [] { one_caller(2); });
const Model two_model({"handoff_against_finish.two_callers", promises, {.preemptions = 2}},
                      two_callers);
const Model prestart_model({"handoff_against_finish.prestart", promises, {.preemptions = 3}},
                           after_prestart);

}  // namespace ctlpool::model::handoff_against_finish
