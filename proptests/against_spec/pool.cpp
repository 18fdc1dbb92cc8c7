// SPDX-License-Identifier: MIT
// Random command sequences on a real ThreadPool, which must come to rest where the spec does.
#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <ostream>
#include <vector>

#include "observed_pool.hpp"
#include "resting_spec.hpp"
#include "support/catch.hpp"

namespace pool_against_spec {

constexpr spec::Small largest_max = 4;

spec::Small one_of(const std::vector<spec::Small>& sizes) { return *rc::gen::elementOf(sizes); }

spec::Limits any_limits() {
  const auto max = one_of({1, 2, 3, largest_max});
  const auto core = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, max + 1));
  return {static_cast<spec::Small>(core), max, *rc::gen::element(false, false, true)};
}

void expect_same(const RestingSpec& model, const ObservedPool& real) {
  const std::string expected = describe(model.state);
  const std::string seen = real.await(expected);
  RC_ASSERT(seen == expected);
}

struct Command : rc::state::Command<RestingSpec, ObservedPool> {
  virtual void call(const RestingSpec& before, const RestingSpec& after,
                    ObservedPool& real) const = 0;

  void run(const RestingSpec& before, ObservedPool& real) const final {
    const RestingSpec after = nextState(before);
    call(before, after, real);
    expect_same(after, real);
  }
};

/// The spec never reuses a thread's or a task's number.
struct StartsWorkers : Command {
  void checkPreconditions(const RestingSpec& model) const override {
    RC_PRE(std::size_t{model.state.threads.size()} + largest_max <= spec::most_threads);
    RC_PRE(std::size_t{model.tasks_made} < spec::most_tasks);
  }
};

struct TryExecute : StartsWorkers {
  void apply(RestingSpec& model) const override { model.submit(++model.tasks_made); }
  void call(const RestingSpec&, const RestingSpec& after, ObservedPool& real) const override {
    const bool accepted = static_cast<bool>(real->try_execute(real.make_task(after.tasks_made)));
    RC_ASSERT(accepted == (after.state.fate[after.tasks_made] != spec::Fate::refused));
  }
  void show(std::ostream& out) const override { out << "try_execute"; }
};

struct ExecuteDiscardingOldest : StartsWorkers {
  void apply(RestingSpec& model) const override {
    ++model.tasks_made;
    while (!model.submit(model.tasks_made) && model.state.ctl.is_running() &&
           !model.state.queue.empty()) {
      model.call("Evict");
    }
  }
  void call(const RestingSpec&, const RestingSpec& after, ObservedPool& real) const override {
    if (after.state.ctl == spec::Ctl{spec::Phase::running, 0}) {
      RC_ASSERT_THROWS_AS(real->execute(real.make_task(after.tasks_made)), ctlpool::RejectedError);
    } else {
      real->execute(real.make_task(after.tasks_made));
    }
  }
  void show(std::ostream& out) const override { out << "execute"; }
};

struct Finish : Command {
  std::size_t which = *rc::gen::element(0U, 1U, 2U, 3U);

  [[nodiscard]] spec::Small task(const RestingSpec& model) const {
    return model.running()[which % model.running().size()];
  }
  void checkPreconditions(const RestingSpec& model) const override {
    RC_PRE(!model.running().empty());
  }
  void apply(RestingSpec& model) const override { model.finish(task(model)); }
  void call(const RestingSpec& before, const RestingSpec&, ObservedPool& real) const override {
    real.release(task(before));
  }
  void show(std::ostream& out) const override { out << "finish running task " << which; }
};

struct Resize : StartsWorkers {
  spec::Limits sizes = any_limits();

  void apply(RestingSpec& model) const override {
    const spec::Limits limits{sizes.core, sizes.max, model.state.limits.core_timeout};
    model.call("SetLimits", limits.bits());
  }
  void call(const RestingSpec&, const RestingSpec&, ObservedPool& real) const override {
    real->resize(sizes.core, sizes.max);
  }
  void show(std::ostream& out) const override {
    out << "resize " << +sizes.core << ", " << +sizes.max;
  }
};

struct ToggleCoreTimeout : StartsWorkers {
  void apply(RestingSpec& model) const override {
    spec::Limits limits = model.state.limits;
    limits.core_timeout = !limits.core_timeout;
    model.call("SetLimits", limits.bits());
  }
  void call(const RestingSpec&, const RestingSpec& after, ObservedPool& real) const override {
    real->allow_core_timeout(after.state.limits.core_timeout);
  }
  void show(std::ostream& out) const override { out << "toggle allow_core_timeout"; }
};

struct Expire : StartsWorkers {
  void apply(RestingSpec& model) const override { model.expire(); }
  void call(const RestingSpec&, const RestingSpec& after, ObservedPool& real) const override {
    real->set_keep_alive(std::chrono::nanoseconds(1));
    expect_same(after, real);
    real->set_keep_alive(long_keep_alive);
  }
  void show(std::ostream& out) const override { out << "keep-alive passes"; }
};

struct Prestart : StartsWorkers {
  void apply(RestingSpec& model) const override { model.call("PrestartReadLimits"); }
  void call(const RestingSpec& before, const RestingSpec& after,
            ObservedPool& real) const override {
    const bool started = after.state.threads.size() > before.state.threads.size();
    RC_ASSERT(real->prestart_core_thread() == started);
  }
  void show(std::ostream& out) const override { out << "prestart_core_thread"; }
};

struct FailStarts : Command {
  bool fail = *rc::gen::element(false, true);

  void apply(RestingSpec& model) const override { model.starts_fail = fail; }
  void call(const RestingSpec&, const RestingSpec&, ObservedPool& real) const override {
    real.fail_starts(fail);
  }
  void show(std::ostream& out) const override { out << "starts " << (fail ? "fail" : "succeed"); }
};

struct Shutdown : Command {
  void apply(RestingSpec& model) const override { model.call("ShutdownRead"); }
  void call(const RestingSpec&, const RestingSpec&, ObservedPool& real) const override {
    real->shutdown();
  }
  void show(std::ostream& out) const override { out << "shutdown"; }
};

struct ShutdownNow : Command {
  void apply(RestingSpec& model) const override { model.call("StopRead"); }
  void call(const RestingSpec& before, const RestingSpec&, ObservedPool& real) const override {
    RC_ASSERT(real->shutdown_now().size() == std::size_t{before.state.queue.size()});
  }
  void show(std::ostream& out) const override { out << "shutdown_now"; }
};

template <class Chosen>
auto weighted(std::size_t weight) {
  using Pointer = std::shared_ptr<const Command::CommandType>;
  return std::pair(weight, rc::gen::exec([] { return Pointer(std::make_shared<Chosen>()); }));
}

/// Shutdowns are rare, because little happens after one.
auto any_command(const RestingSpec& /*model*/) {
  return rc::gen::weightedOneOf<std::shared_ptr<const Command::CommandType>>(
      {weighted<TryExecute>(14), weighted<ExecuteDiscardingOldest>(6), weighted<Finish>(14),
       weighted<Resize>(6), weighted<ToggleCoreTimeout>(2), weighted<Expire>(4),
       weighted<Prestart>(3), weighted<FailStarts>(4), weighted<Shutdown>(1),
       weighted<ShutdownNow>(1)});
}

void wind_down(RestingSpec model, ObservedPool& real) {
  Shutdown().run(model, real);
  Shutdown().apply(model);
  while (!model.running().empty()) {
    RC_ASSERT(!model.call("AwaitReturns"));
    RC_ASSERT(!real->await_termination(std::chrono::seconds(0)));
    real.release(model.running().front());
    model.finish(model.running().front());
    expect_same(model, real);
  }
  RC_ASSERT(model.call("AwaitReturns"));
  RC_ASSERT(real->await_termination());
}

TEST_CASE("ThreadPool follows the spec", "[pool]") {
  REQUIRE(rc::check("with any sizes, queue and growth order", [] {
    RestingSpec model({.limits = any_limits(),
                       .capacity = one_of({spec::unbounded, 0, 1, 3}),
                       .threads_first = *rc::gen::element(false, true)});
    const auto commands = *rc::state::gen::commands(model, any_command);
    ObservedPool real(model.constants);
    rc::state::runAll(commands, model, real);
    rc::state::applyAll(commands, model);
    wind_down(model, real);
  }));
}

}  // namespace pool_against_spec
