// SPDX-License-Identifier: MIT
// A batch of tasks that one caller waits for: the work behind invoke_all and invoke_any.
#pragma once

#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "future.hpp"

namespace ctlpool {

/// No task of invoke_any returned a value in time.
class TimeoutError : public std::runtime_error {
 public:
  TimeoutError() : std::runtime_error("ctlpool: invoke_any timed out before any task returned") {}
};

namespace detail {

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::begin(std::declval<Range&>()))>;

/// However the call ends, the tasks that are still the batch's are cancelled.
template <class Sync, class Result>
class Batch {
 public:
  using Futures = std::vector<Future<Result, Sync>>;

  explicit Batch(TimePoint deadline) : deadline_(deadline) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { cancel_all(); }

  /// Copies the bodies of an lvalue range, and moves those of an rvalue one. None is offered
  /// until all are known to be valid, and none once the deadline has passed.
  template <class Range, class Prepare, class Dispatch>
  void submit(Range&& bodies, Prepare prepare, Dispatch dispatch) {
    std::vector<std::invoke_result_t<Prepare&, ElementOf<Range>>> all;
    for (auto&& body : bodies) {
      if constexpr (std::is_lvalue_reference_v<Range>) {
        all.push_back(prepare(body));
      } else {
        all.push_back(prepare(std::move(body)));
      }
    }
    futures_.reserve(all.size());
    states_.reserve(all.size());
    for (auto& one : all) {
      one.state->report_to(beacon_);
      futures_.push_back(std::move(one.future));
      states_.push_back(one.state);
      if (deadline_ == never || Sync::now() < deadline_) dispatch(one);
    }
  }

  [[nodiscard]] Futures all() {
    for (FutureCore<Sync>* state : states_) {
      if (deadline_ == never) state->help();
      if (!state->wait_until(deadline_)) break;
    }
    cancel_all();
    return std::move(futures_);
  }

  [[nodiscard]] Result any() {
    if (futures_.empty()) raise(std::invalid_argument("ctlpool: invoke_any was given no tasks"));
    if (deadline_ == never) {
      for (std::size_t next = 0; next < states_.size() && !is_decided(); ++next) {
        states_[next]->help();
      }
    }
    const bool in_time = beacon_->settled.await([&] { return is_decided(); }, deadline_);
    const std::size_t winner = first_with_value();
    if (winner != states_.size()) return futures_[winner].get();
    if (!in_time || (futures_.back().is_cancelled() && Sync::now() >= deadline_)) {
      raise(TimeoutError());
    }
    return futures_.back().get();
  }

 private:
  [[nodiscard]] std::size_t first_with_value() const noexcept {
    std::size_t at = 0;
    while (at < states_.size() && !states_[at]->has_value()) ++at;
    return at;
  }

  [[nodiscard]] bool is_decided() noexcept {
    while (settled_ < states_.size() && states_[settled_]->is_settled()) ++settled_;
    return settled_ == states_.size() || first_with_value() != states_.size();
  }

  /// From the back, so that a worker which a stop request frees finds no later task to start.
  void cancel_all() noexcept {
    for (; !states_.empty(); states_.pop_back()) states_.back()->cancel();
  }

  const TimePoint deadline_;
  const Ref<Beacon<Sync>> beacon_{new Beacon<Sync>};
  Futures futures_;
  std::vector<FutureCore<Sync>*> states_;  // kept alive by futures_
  std::size_t settled_ = 0;                // so many at the front are known to be settled
};

}  // namespace detail
}  // namespace ctlpool
