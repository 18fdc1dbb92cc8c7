// SPDX-License-Identifier: MIT
// Random command sequences on the shipped Lifecycle, each compared with the spec's actions.
#include "twin/lifecycle.hpp"

#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <cstdint>
#include <ctlpool/core/lifecycle.hpp>
#include <ostream>

#include "support/catch.hpp"

namespace lifecycle_against_spec {

namespace spec = ctlpool::spec;
using ctlpool::CtlWord;
using Model = spec::Lifecycle;

struct Real {
  ctlpool::Lifecycle<> lifecycle;
  unsigned hooks = 0;
};

/// After every command the word, the hook count and the verdict must be the spec's.
struct Command : rc::state::Command<Model, Real> {
  /// The spec's next state, or nothing where the call must decline.
  [[nodiscard]] virtual Model::Next expected(const Model& model) const = 0;
  /// Whether the call did anything.
  virtual bool call(const Model& model, Real& real) const = 0;

  void apply(Model& model) const override { model = expected(model).value_or(model); }

  void run(const Model& model, Real& real) const override {
    RC_ASSERT(call(model, real) == expected(model).has_value());
    const Model next = nextState(model);
    RC_ASSERT(real.lifecycle.load().bits() == spec::pack(next.word));
    RC_ASSERT(real.hooks == next.hooks);
    const bool terminated = real.lifecycle.await_terminated(ctlpool::TimePoint());
    RC_ASSERT(terminated == (next.word.state == spec::Phase::terminated));
  }
};

struct Reserve : Command {
  bool for_queue = *rc::gen::arbitrary<bool>();
  std::uint32_t bound = *rc::gen::element(0U, 1U, 2U, 3U, spec::largest_count, UINT32_MAX);

  Model::Next expected(const Model& model) const override {
    const bool wanted = model.word.state == spec::Phase::running || (for_queue && model.backlog);
    return wanted && spec::has_room(model.word, bound) ? model.reserve() : std::nullopt;
  }
  bool call(const Model& model, Real& real) const override {
    const auto has_work = [&] { return model.backlog; };
    const auto granted = for_queue ? real.lifecycle.reserve_for_queue(bound, has_work)
                                   : real.lifecycle.reserve_for_task(bound);
    if (granted) RC_ASSERT(granted->bits() == real.lifecycle.load().bits());
    return granted.has_value();
  }
  void show(std::ostream& out) const override {
    out << (for_queue ? "reserve_for_queue " : "reserve_for_task ") << bound;
  }
};

struct GiveBack : Command {
  void checkPreconditions(const Model& model) const override { RC_PRE(model.word.count > 0U); }
  Model::Next expected(const Model& model) const override { return model.release(); }
  bool call(const Model& model, Real& real) const override {
    return real.lifecycle.give_back().count() == model.word.count - 1;
  }
  void show(std::ostream& out) const override { out << "give_back"; }
};

struct Retire : Command {
  bool stale = *rc::gen::arbitrary<bool>();

  void checkPreconditions(const Model& model) const override { RC_PRE(model.word.count > 0U); }
  Model::Next expected(const Model& model) const override {
    return stale ? std::nullopt : model.release();
  }
  bool call(const Model& model, Real& real) const override {
    spec::Word seen = model.word;
    if (stale) seen.count = seen.count == 1 ? 2 : seen.count - 1;
    return real.lifecycle.try_retire(CtlWord::from_bits(spec::pack(seen)));
  }
  void show(std::ostream& out) const override { out << "try_retire" << (stale ? " stale" : ""); }
};

struct Advance : Command {
  bool stop = *rc::gen::weightedElement<bool>({{3, false}, {1, true}});

  Model::Next expected(const Model& model) const override {
    return model.advance(stop ? spec::Phase::stop : spec::Phase::shutdown);
  }
  bool call(const Model& model, Real& real) const override {
    stop ? real.lifecycle.stop() : real.lifecycle.shut_down();
    return real.lifecycle.load().bits() != spec::pack(model.word);
  }
  void show(std::ostream& out) const override { out << (stop ? "stop" : "shut_down"); }
};

struct TryTerminate : Command {
  Model::Next expected(const Model& model) const override {
    const Model::Next tidying = model.tidy();
    return tidying ? tidying->terminate() : std::nullopt;
  }
  bool call(const Model& model, Real& real) const override {
    const auto hook = [&] {
      if (real.lifecycle.load().state() == ctlpool::RunState::tidying) ++real.hooks;
    };
    return real.lifecycle.try_terminate([&] { return !model.backlog; }, hook);
  }
  void show(std::ostream& out) const override { out << "try_terminate"; }
};

/// The queue is the caller's, so this changes the model alone.
struct ToggleBacklog : rc::state::Command<Model, Real> {
  void apply(Model& model) const override { model = model.fill_or_empty(); }
  void show(std::ostream& out) const override { out << "fill or empty the queue"; }
};

TEST_CASE("Lifecycle follows the spec", "[lifecycle]") {
  REQUIRE(rc::check("from no permits, and from next to the largest count", [] {
    Model model;
    model.word.count = *rc::gen::element(0U, 0U, spec::largest_count - 1);
    Real real{ctlpool::Lifecycle<>(CtlWord::from_bits(spec::pack(model.word)))};
    rc::state::check(model, real,
                     rc::state::gen::execOneOfWithArgs<Reserve, Reserve, GiveBack, Retire, Advance,
                                                       TryTerminate, ToggleBacklog>());
  }));
}

}  // namespace lifecycle_against_spec
