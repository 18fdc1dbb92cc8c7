// SPDX-License-Identifier: MIT
// A continuation is attached as its input is completed or cancelled, or as its pool ends.
#include <ctlpool/compose.hpp>

#include "trial.hpp"

namespace ctlpool::model::then_against_finish {

using Result = Future<int, ModelSync>;

struct AddOne {
  int operator()(int value) const {
    expect_no_lock();
    ++runs.write();
    return value + 1;
  }
  Guarded<unsigned>& runs;
};

void expect_one_fate(const Result& next, const Guarded<unsigned>& runs) {
  next.wait();
  expect(runs.read() == (next.is_cancelled() ? 0 : 1), "OneFate: the future has the wrong fate");
  expect(next.is_cancelled() || next.get() == 2, "OneFate: the value was lost on the way");
}

void attach(bool is_cancelled) {
  Guarded<unsigned> runs;
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  set_up([&] { trial->prestart_core_thread(); });
  const Result first = trial->submit([] { return 1; });
  Result next;
  race(Actor("attacher", [&] { next = first.then(*trial, AddOne{runs}); }), Actor("canceller", [&] {
         if (is_cancelled) first.cancel();
       }));
  wind_down();
  expect_one_fate(next, runs);
  trial.finish();
}

/// `rival(trial, next)` races the promise.
template <class Rival>
void complete(Rival rival, bool is_full = false) {
  Guarded<unsigned> runs;
  Trial trial({.core_size = 1,
               .queue = is_full ? Queue::handoff() : Queue::unbounded(),
               .rejection = Rejection::block},
              Spec::does_not_cover);
  Job& running = trial.held_job("running task");
  Promise<int, ModelSync> promise;
  Result next;
  set_up([&] {
    is_full ? trial.execute(running) : void(trial->prestart_core_thread());
    next = promise.future().then(*trial, AddOne{runs});
  });
  race(Actor("producer",
             [&] {
               promise.set_value(1);
               running.released.open();
             }),
       Actor("rival", [&] { rival(trial, next); }));
  wind_down();
  expect_one_fate(next, runs);
  trial.release_pool();
}

void cancel(Trial& /*trial*/, const Result& next) { next.cancel(); }
void destroy(Trial& trial, const Result& /*next*/) { trial.release_pool(); }
void shut_down(Trial& trial, const Result& /*next*/) { trial->shutdown(); }

void on_the_only_worker() {
  Guarded<unsigned> runs;
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Promise<int, ModelSync> promise;
  const Result next = promise.future().then(*trial, AddOne{runs});
  const auto outer = trial->submit([&] { expect_one_fate(next, runs); });
  promise.set_value(1);
  outer.wait();
  trial.finish();
}

/// Only the producer makes room, and only once it has completed the promise.
void nothing(Trial& /*trial*/, const Result& /*next*/) {}

/// Each link finds the pool full, and waits in the overflow.
void follow_ups() {
  Guarded<unsigned> runs;
  Trial trial({.core_size = 1,
               .queue = Queue::handoff(),
               .rejection = Rejection::block,
               .finish_follow_ups = true},
              Spec::does_not_cover);
  Job& running = trial.held_job("running task");
  Promise<int, ModelSync> promise;
  Result last;
  set_up([&] {
    trial.execute(running);
    last = promise.future().then(*trial, AddOne{runs}).then(*trial, AddOne{runs});
    promise.set_value(0);
  });
  running.released.open();
  trial.release_pool();
  expect(runs.read() == 2, "Drains: the destructor cut a chain short");
}

constexpr const char* promises = "FuturesResolve OneFate";

const Model plain_model({"then_against_finish", promises, {.preemptions = 2}},
                        [] { attach(false); });
const Model input_model({"then_against_finish.input_cancelled", promises, {.preemptions = 2}},
                        [] { attach(true); });
const Model cancel_model({"then_against_finish.cancel", promises, {.preemptions = 2}},
                         [] { complete(cancel); });
const Model destroy_model({"then_against_finish.destruction", promises, {.preemptions = 2}},
                          [] { complete(destroy); });
const Model full_model({"then_against_finish.full", promises, {.preemptions = 1}},
                       [] { complete(shut_down, true); });
const Model room_model({"then_against_finish.room", promises, {.preemptions = 1}},
                       [] { complete(nothing, true); });
const Model follow_ups_model({"then_against_finish.follow_ups", "Drains", {.preemptions = 2}},
                             follow_ups);
const Model worker_model({"then_against_finish.only_worker",
                          promises,
                          {.preemptions = 2, .time_passes = true}},
                         on_the_only_worker);

}  // namespace ctlpool::model::then_against_finish
