// SPDX-License-Identifier: MIT
// A batch of tasks that one caller waits for: the work behind invoke_all and invoke_any.
#pragma once

#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "batch_wait.hpp"
#include "first_of.hpp"
#include "future.hpp"

namespace ctlpool {

/// A call had no result in time.
class TimeoutError : public std::runtime_error {
 public:
  explicit TimeoutError(std::string_view call = "a call")
      : std::runtime_error(detail::joined({"ctlpool: ", call, " timed out"})) {}
};

namespace detail {

template <class Range>
using ReferenceOf = decltype(*std::begin(std::declval<Range&>()));

template <class Range>
using ElementOf = std::remove_cvref_t<ReferenceOf<Range>>;

/// A container's elements are const when it is, and it has them to destroy. A view's are not its
/// own, whether or not it says that it is one.
template <class Range>
concept OwnsElements = !std::is_trivially_destructible_v<Range> &&
                       std::is_const_v<std::remove_reference_t<ReferenceOf<const Range>>>;

/// What cannot be copied can only have been meant to be moved.
template <class Range>
inline constexpr bool gives_up_elements =
    !std::is_lvalue_reference_v<Range> &&
    (OwnsElements<Range> || !std::is_lvalue_reference_v<ReferenceOf<Range>> ||
     !std::is_copy_constructible_v<ElementOf<Range>>);

/// However the call ends, the tasks that are still the batch's are cancelled.
template <class Sync, class Result>
class Batch {
 public:
  using Futures = std::vector<Future<Result, Sync>>;

  explicit Batch(TimePoint deadline) : deadline_(deadline) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { cancel_all(); }

  /// `offer(submission, purpose)` gives a task to the pool. None is offered until all are known to
  /// be valid, and none once the deadline has passed.
  template <class Range, class Prepare, class Offer>
  [[nodiscard]] Futures all(Range&& bodies, Prepare prepare, Offer offer) {
    for (auto& one : prepare_all(std::forward<Range>(bodies), prepare)) {
      if (is_in_time()) offer(one, nullptr);
    }
    for (FutureCore<Sync>* state : states_) {
      if (!(deadline_ == never ? await(*state) : wait_for_batch<Range>(*state))) break;
    }
    cancel_all();
    return std::move(futures_);
  }

  /// Nor is any offered once one has a value.
  template <class Range, class Prepare, class Offer>
  [[nodiscard]] Result any(Range&& bodies, Prepare prepare, Offer offer) {
    auto submissions = prepare_all(std::forward<Range>(bodies), prepare);
    if (futures_.empty()) raise(std::invalid_argument("ctlpool: invoke_any was given no tasks"));
    const Future<std::size_t, Sync> decider = first_with_value();
    FutureCore<Sync>& first = FutureAccess::state(decider);
    for (auto& one : submissions) {
      if (first.is_over() || !is_in_time()) break;
      const std::exception_ptr refusal = capture([&] { offer(one, &first); });
      if (refusal && !first.is_over()) std::rethrow_exception(refusal);
    }
    const bool has_offered_all = !submissions.back().entry;
    submissions.clear();
    if (wait_for_batch<Range>(first) && !decider.is_cancelled()) {
      const Future<Result, Sync>& winner = futures_[decider.get()];
      if (FutureAccess::state(winner).has_value()) return winner.get();
      if (has_offered_all) return futures_.back().get();
    }
    raise(TimeoutError("invoke_any"));
  }

 private:
  /// The index of the first task to have a value, or else of the last to end.
  Future<std::size_t, Sync> first_with_value() {
    auto first = first_of(states_, [&](std::size_t at) {
      return [task = futures_[at]] { return FutureAccess::state(task).has_value(); };
    });
    FutureCore<Sync>& state = FutureAccess::state(first);
    // The caller may still be waiting for room for the others.
    on_end(state, [link = Ref<PoolLink<Sync>>::to(state.link())] { link->room.wake_all(); });
    return first;
  }

  template <class Range>
  bool wait_for_batch(FutureCore<Sync>& goal) const {
    if (goal.is_over()) return true;
    if (PermitHolder<Sync>::here(goal.link()) == nullptr) return await(goal, deadline_);
    BatchWait<Sync> wait(goal, states_, deadline_, TakesToken<ElementOf<Range>>);
    return wait_until<Sync>(wait, deadline_);
  }

  template <class Range, class Prepare>
  auto prepare_all(Range&& bodies, Prepare& prepare) {
    std::vector<std::invoke_result_t<Prepare&, ElementOf<Range>>> submissions;
    for (auto&& body : bodies) {
      if constexpr (gives_up_elements<Range>) {
        submissions.push_back(prepare(std::move(body)));
      } else {
        submissions.push_back(prepare(body));
      }
    }
    futures_.reserve(submissions.size());
    states_.reserve(submissions.size());
    for (auto& one : submissions) {
      futures_.push_back(std::move(one.future));
      states_.push_back(one.state);
    }
    return submissions;
  }

  [[nodiscard]] bool is_in_time() const { return deadline_ == never || Sync::now() < deadline_; }

  /// From the back, so that a worker which a stop request frees finds no later task to start.
  void cancel_all() noexcept {
    for (; !states_.empty(); states_.pop_back()) states_.back()->cancel();
  }

  const TimePoint deadline_;
  Futures futures_;
  std::vector<FutureCore<Sync>*> states_;  // kept alive by futures_
};

}  // namespace detail
}  // namespace ctlpool
