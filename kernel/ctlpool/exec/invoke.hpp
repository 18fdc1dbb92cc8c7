// SPDX-License-Identifier: MIT
// A batch of tasks that one caller waits for: the work behind invoke_all and invoke_any.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "first_value.hpp"
#include "future.hpp"
#include "future_wait.hpp"

namespace ctlpool {

/// No task of invoke_any returned a value in time.
class TimeoutError : public std::runtime_error {
 public:
  TimeoutError() : std::runtime_error("ctlpool: invoke_any timed out before any task returned") {}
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
      if (deadline_ == never) await(*state);
      if (!await_until(*state, deadline_)) break;
    }
    cancel_all();
    return std::move(futures_);
  }

  /// Nor is any offered once one has a value.
  template <class Range, class Prepare, class Offer>
  [[nodiscard]] Result any(Range&& bodies, Prepare prepare, Offer offer) {
    auto submissions = prepare_all(std::forward<Range>(bodies), prepare);
    if (futures_.empty()) raise(std::invalid_argument("ctlpool: invoke_any was given no tasks"));
    const Ref<FirstValue<Sync>> first(new FirstValue<Sync>(states_.size()));
    for (FutureCore<Sync>* state : states_) state->report_to(Listening::to(*first));
    for (auto& one : submissions) {
      if (first->winner() != nullptr || !is_in_time()) break;
      const std::exception_ptr refusal = capture([&] { offer(one, first.get()); });
      if (refusal && first->winner() == nullptr) std::rethrow_exception(refusal);
    }
    submissions.clear();
    return await_first(*first).get();
  }

 private:
  using Listening = Ref<typename FutureOutcome<Sync>::Listener>;

  /// How long a worker leaves its batch to others that are busy.
  static constexpr std::chrono::milliseconds patience{20};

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

  /// The future that has the call's result.
  const Future<Result, Sync>& await_first(FirstValue<Sync>& first) {
    const PermitHolder<Sync>* holder = PermitHolder<Sync>::here(states_.front()->link());
    if (holder != nullptr && deadline_ == never) await_on_worker(*holder, first);
    const bool in_time = first.await(deadline_);
    if (const FutureOutcome<Sync>* winner = first.winner()) {
      std::size_t at = 0;
      while (states_[at] != winner) ++at;
      return futures_[at];
    }
    if (in_time) futures_.back().wait();
    if (!in_time || (futures_.back().is_cancelled() && !is_in_time())) raise(TimeoutError());
    return futures_.back();
  }

  /// Running a task would tie this thread to it, whichever has a value first. So it does that only
  /// if no other worker can, or none has taken one for a while.
  void await_on_worker(const PermitHolder<Sync>& holder, FirstValue<Sync>& first) {
    Runner* helper = helper_in(holder);
    std::size_t overdue = SIZE_MAX;
    for (std::size_t next = 0; helper != nullptr && next != states_.size();) {
      if (first.is_decided()) return;
      if (states_[next]->is_spent()) {
        ++next;
      } else if (next != overdue && waits_for_others(holder, first)) {
        overdue = next;
      } else {
        first.run_on_caller(*helper, *states_[next]);
        overdue = ++next;
      }
    }
    const OnlyOthers others(first, states_);
    const Stall<Sync> stall(holder, &others);
    stall.announce();
    first.await(never);
  }

  static bool waits_for_others(const PermitHolder<Sync>& holder, FirstValue<Sync>& first) {
    const Stall<Sync> stall(holder, &first);
    if (stall.announce() != Outlook::others_work) return false;
    first.await(deadline_after(Sync::now(), patience));
    return true;
  }

  /// The wait of a caller that has no task left to run.
  class OnlyOthers final : public Awaited {
   public:
    OnlyOthers(const FirstValue<Sync>& first, const std::vector<FutureCore<Sync>*>& states)
        : first_(first), states_(states) {}

    [[nodiscard]] Needs needs() const noexcept override {
      Needs least = Needs::an_end;
      for (const FutureCore<Sync>* state : states_) {
        const Needs one = state->needs();
        if (one != Needs::nothing && one < least) least = one;
      }
      return first_.is_decided() ? Needs::nothing : least;
    }

   private:
    const FirstValue<Sync>& first_;
    const std::vector<FutureCore<Sync>*>& states_;
  };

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
