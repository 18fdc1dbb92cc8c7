// SPDX-License-Identifier: MIT
// A worker goes to sleep on a composed future just as that gains work which only it can run, or as
// the other worker begins to wait too.
#include <ctlpool/compose.hpp>
#include <functional>
#include <stop_token>
#include <vector>

#include "trial.hpp"

namespace ctlpool::model::wait_against_change {

using Pool = BasicThreadPool<ModelSync>;
using Result = Future<void, ModelSync>;

Result hops_after(Pool& pool, Result input, Guarded<unsigned>& runs) {
  co_await input;
  co_await resume_on(pool);
  ++runs.write();
}

/// In a full pool the thread that offers the hop waits for room, which the worker will not make.
void hop(Queue queue) {
  Guarded<unsigned> runs;
  Trial trial({.core_size = 1, .queue = queue, .rejection = Rejection::block},
              Spec::does_not_cover);
  Promise<void, ModelSync> promise;
  const Result coroutine = hops_after(*trial, promise.future(), runs);
  Job& waiter = trial.job("waiting task");
  waiter.action = [&] {
    coroutine.get();
    expect(runs.read() == 1, "WaitEnds: the wait was over before its coroutine");
  };
  trial.execute(waiter);
  relying_on("WaitEnds", [&] { promise.set_value(); });
  trial.finish();
}

/// The blocked thread has been woken for a slot, but a newcomer takes both the slot and its turn.
void robbed_hop() {
  Guarded<unsigned> runs;
  Trial trial({.core_size = 1, .queue = Queue::bounded(1), .rejection = Rejection::block},
              Spec::does_not_cover);
  Promise<void, ModelSync> promise;
  const Result coroutine = hops_after(*trial, promise.future(), runs);
  Job& first = trial.held_job("first task");
  Job& waiter = trial.job("waiting task");
  waiter.action = [&] { coroutine.get(); };
  set_up([&] {
    trial.execute(first);
    trial.execute(waiter);
  });
  relying_on("WaitEnds", [&] {
    race(Actor("producer", [&] { promise.set_value(); }), Actor("newcomer", [&] {
           settle();
           first.released.open();
           for (int task = 0; task < 2; ++task) trial->execute([] {});
         }));
  });
  trial.finish();
}

/// The continuation's task is an input before it is queued, so the worker may see it in between.
void continuation() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  Promise<void, ModelSync> promise;
  const Result next = promise.future().then(*trial, [] {});
  Job& waiter = trial.job("waiting task");
  waiter.action = [&] { next.get(); };
  trial.execute(waiter);
  promise.set_value();
  relying_on("WaitEnds", [&] { next.wait(); });
  trial.finish();
}

/// Neither worker needs the queued task, so each leaves it to the other for as long as it can.
void last_resort() {
  Trial trial({.core_size = 2}, Spec::does_not_cover);
  Promise<void, ModelSync> late;
  Job& other = trial.held_job("other waiter");
  Job& racer = trial.held_job("racing waiter");
  other.action = [&, hold = other.action] {
    hold();
    late.future().wait();
  };
  racer.action = [&, hold = racer.action] {
    hold();
    when_any(std::vector{trial.submit(trial.job("queued task"))}).wait();
    late.set_value();
  };
  set_up([&] {
    trial.execute(other);
    trial.execute(racer);
  });
  racer.released.open();
  other.released.open();
  relying_on("WaitEnds", [&] { late.future().wait(); });
  trial.finish();
}

/// The only worker is tied to the task, so another thread must keep the time.
void watchdog() {
  Trial trial({.core_size = 1}, Spec::does_not_cover);
  const auto task = [](const std::stop_token& /*token*/) { return 1; };
  Job& outer = trial.job("outer task");
  outer.action = [&] {
    const TimePoint deadline = ModelSync::now() + 1h;
    const auto error = ctlpool::detail::capture([&] { trial->invoke_any(std::vector{task}, 1h); });
    expect(!error || ModelSync::now() >= deadline, "WaitEnds: a batch timed out early");
  };
  trial.execute(outer);
  trial.finish();
}

constexpr const char* promises = "WaitEnds ToldOnce";

const Model hop_model({"wait_against_change.hop", promises, {.preemptions = 2}},
                      [] { hop(Queue::unbounded()); });
const Model full_model({"wait_against_change.blocked_hop", promises, {.preemptions = 2}},
                       [] { hop(Queue::handoff()); });
const Model robbed_model({"wait_against_change.robbed_hop", promises, {.preemptions = 1}},
                         robbed_hop);
const Model then_model({"wait_against_change.then", promises, {.preemptions = 2}}, continuation);
const Model resort_model({"wait_against_change.last_resort", promises, {.preemptions = 2}},
                         last_resort);
const Model watchdog_model(
    {"wait_against_change.watchdog", promises, {.preemptions = 2, .timeouts = 1}}, watchdog);

}  // namespace ctlpool::model::wait_against_change
