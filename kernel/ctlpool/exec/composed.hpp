// SPDX-License-Identifier: MIT
// The state of a future that has no entry in any queue. It starts as `disowned`, and whoever wins
// it from there ends it: its producer, by claim(), or else cancel() or drop().
#pragma once

#include <exception>
#include <utility>

#include "future.hpp"
#include "graph_wait.hpp"
#include "inputs.hpp"

namespace ctlpool::detail {

template <class Sync, class T>
class Composed : public FutureState<Sync, T> {
 public:
  explicit Composed(Ref<PoolLink<Sync>> link, Join join = Join::all)
      : FutureState<Sync, T>(std::move(link), Phase::disowned), inputs_(*this, join) {}

  [[nodiscard]] Inputs<Sync>* inputs() noexcept final { return &inputs_; }

  bool wait(TimePoint deadline, Help help) final { return wait_for_graph(*this, deadline, help); }

  [[nodiscard]] bool claim() noexcept {
    return this->advance("Future.ClaimCas", Phase::disowned, Phase::running_outside);
  }

  /// All that follows is for whoever has claimed it. This keeps what `make()` returns or throws.
  template <class Make>
  void produce(Make make) noexcept {
    set_error(capture([&] { this->keep_result_of(make, StopToken()); }));
  }
  void set_error(std::exception_ptr error) noexcept {
    this->ending_.write().error = std::move(error);
  }

  void complete() noexcept { end_like({Phase::done, {}, this->ending_.read().error}); }
  void end_like(Ending ending) noexcept { this->end_with(std::move(ending)); }

  /// Ends as `other`, which is done, has.
  void pass_on(const Future<T, Sync>& other) noexcept {
    const FutureCore<Sync>& state = FutureAccess::state(other);
    if (!state.has_value()) return end_like(state.ending());
    produce([&]() -> T { return other.get(); });
    complete();
  }

 protected:
  void destroy_body() noexcept override { inputs_.close(); }
  void request_stop() noexcept override {}

 private:
  std::exception_ptr run_body(const StopToken& /*token*/) noexcept final { return nullptr; }
  void leave_queue() noexcept final {}

  Inputs<Sync> inputs_;
};

/// A new state's two owners.
template <class State, class Sync, class T>
struct Production {
  explicit Production(State* made) noexcept
      : state(made), future(FutureAccess::adopt<Sync, T>(*made)) {}

  Ref<State> state;
  Future<T, Sync> future;
};

/// For a future that belongs to no pool.
template <class Sync>
[[nodiscard]] Ref<PoolLink<Sync>> link_of_its_own() {
  return Ref<PoolLink<Sync>>(new PoolLink<Sync>);
}

/// Calls `add_inputs()`. If that throws, it unlinks those that were added.
template <class Sync, class AddInputs>
void with_all_inputs(FutureCore<Sync>& future, AddInputs add_inputs) {
  if (const std::exception_ptr error = capture(add_inputs)) {
    future.cancel();
    std::rethrow_exception(error);
  }
}

}  // namespace ctlpool::detail
