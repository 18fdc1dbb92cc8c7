// SPDX-License-Identifier: MIT
// await_termination returns only when the hook has run and the threads are joined, whoever does it.
#include "trial.hpp"

namespace ctlpool::model::termination_against_waiters {

/// With no worker the closer runs the hook, so no join makes the waiter wait for it.
void hook_on_the_closer() {
  Trial trial({.core_size = 1});
  race(Actor("waiter", [&] { trial.await_termination(); }),
       Actor("closer", [&] { trial->shutdown(); }));
  trial.finish();
}

/// One waiter joins the last worker, which is still joining the worker before it.
void chain_of_joins() {
  Trial trial({.core_size = 2});
  Job& last = trial.held_job("last task");
  set_up([&] {
    trial.execute(last);
    trial->prestart_core_thread();
    trial->shutdown();
  });
  last.released.open();
  race(Actor("waiter a", [&] { trial.await_termination(); }),
       Actor("waiter b", [&] { trial.await_termination(); }));
  trial.finish();
}

constexpr const char* promises = "Terminates Joined";
const Model hook_model({"termination_against_waiters.hook", promises, {.preemptions = 4}},
                       hook_on_the_closer);
const Model joins_model({"termination_against_waiters.joins", promises, {.preemptions = 3}},
                        chain_of_joins);

}  // namespace ctlpool::model::termination_against_waiters
