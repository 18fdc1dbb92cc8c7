// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "../base/duration.hpp"
#include "../core/sync.hpp"
#include "../task/task_source.hpp"
#include "future_state.hpp"
#include "options.hpp"
#include "wait.hpp"

namespace ctlpool {

namespace detail {
template <class Sync, class Result, class State>
struct Submission;

/// Defined by <ctlpool/compose.hpp>.
template <class Pool>
struct NeedsComposeHeader;
struct FutureAccess;

/// Returns once it is done or the time is up, and says which. The thread that is destroying a
/// task's captures knows its end already.
template <class Sync>
CTLPOOL_NOINLINE bool await(FutureCore<Sync>& future, TimePoint deadline = never,
                            Help help = Help::as_needed) {
  return future.phase_seen_here() >= Phase::done || future.wait(deadline, help);
}
}  // namespace detail

/// A task's outcome. Copies share it, any thread may use one, and it may outlive its pool.
/// Destroying a future neither waits for its task nor cancels it.
template <class T, class Sync = StdSync>
class Future {
 public:
  Future() noexcept = default;
  Future(const Future& other) noexcept : state_(other.state_) {
    if (state_ != nullptr) state_->add_handle();
  }
  Future(Future&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Future& operator=(Future other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Future() {
    if (state_ != nullptr) state_->drop_handle();
  }

  /// False if default-constructed or moved from. Every other call then throws std::logic_error.
  [[nodiscard]] bool valid() const noexcept { return state_ != nullptr; }

  /// Waits, then returns the value, or throws the task's own exception, or CancelledError.
  /// A value that is not trivially copyable is moved out, so it can be had once, unless share()
  /// came first.
  T get() const {
    const Future kept(*this);  // the task's captures may own this object
    detail::await(kept.state());
    kept.state_->throw_unless_value();
    return kept.state_->take();
  }

  /// Has get(), through any copy of this future, copy the value from now on. So do continuations,
  /// co_await and when_all. Throws std::logic_error if it has been moved out already.
  Future share() const {
    state().share();
    return *this;
  }

  /// On a worker of the same pool, runs the task itself if it has not started. Like get(), it
  /// throws std::logic_error in place of a wait that could never end.
  void wait() const { detail::await(Future(*this).state()); }

  /// Whether it is done. These never run the task.
  bool wait_for(Duration timeout) const {
    return wait_until(detail::deadline_after(Sync::now(), timeout));
  }
  bool wait_until(Deadline deadline) const {
    return detail::await(Future(*this).state(), deadline, detail::Help::none);
  }

  /// Whether it has a value, has an exception or is cancelled.
  [[nodiscard]] bool is_done() const { return state().phase_seen_here() >= detail::Phase::done; }
  [[nodiscard]] bool is_cancelled() const {
    return state().phase_seen_here() == detail::Phase::cancelled;
  }

  /// How long until a timer's next run is due. Zero once it is, and for any other task.
  [[nodiscard]] Duration delay() const {
    const TimePoint due = state().next_due();
    const TimePoint now = Sync::now();
    return due > now && !is_done() ? Duration(due - now) : Duration();
  }

  /// True if this call kept the task from running; its captures are then destroyed already.
  /// A running task only has a stop requested, and still delivers its outcome: false.
  /// A periodic task gets no further run, and is cancelled when its present run, if any, ends:
  /// true.
  bool cancel() const { return state().cancel(); }

  /// These need <ctlpool/compose.hpp>. Once this future has a value, `f(value)` runs as a task of
  /// `pool`; an error or a cancellation is passed on. A Future that `f` returns is unwrapped. `f`
  /// may also take a std::stop_token, before or after the value.
  template <class Pool, class F>
  auto then(Pool& pool, F&& f) const {
    return detail::NeedsComposeHeader<Pool>::then(*this, pool, {}, std::forward<F>(f));
  }
  template <class Pool, class F>
  auto then(Pool& pool, Priority priority, F&& f) const {
    return detail::NeedsComposeHeader<Pool>::then(*this, pool, priority, std::forward<F>(f));
  }
  template <class F>
  detail::WrongCall then(F&& /*f*/) const {
    static_assert(detail::is_right_call<F>, "ctlpool: name the pool that runs it: then(pool, f)");
    return {};
  }

  /// The same with `g(std::exception_ptr)`, for what get() would throw. A value is passed on.
  template <class Pool, class G>
  Future recover(Pool& pool, G&& g) const {
    return detail::NeedsComposeHeader<Pool>::recover(*this, pool, {}, std::forward<G>(g));
  }
  template <class Pool, class G>
  Future recover(Pool& pool, Priority priority, G&& g) const {
    return detail::NeedsComposeHeader<Pool>::recover(*this, pool, priority, std::forward<G>(g));
  }

 private:
  template <class, class, class>
  friend struct detail::Submission;
  friend struct detail::FutureAccess;

  explicit Future(detail::FutureState<Sync, T>* adopted) noexcept : state_(adopted) {}

  [[nodiscard]] detail::FutureState<Sync, T>& state() const {
    if (state_ == nullptr) detail::raise_misuse("the future has no task");
    return *state_;
  }

  detail::FutureState<Sync, T>* state_ = nullptr;
};

namespace detail {

struct FutureAccess {
  template <class T, class Sync>
  [[nodiscard]] static FutureState<Sync, T>& state(const Future<T, Sync>& future) {
    return future.state();
  }

  /// Takes over the handle that a new state starts with.
  template <class Sync, class T>
  [[nodiscard]] static Future<T, Sync> adopt(FutureState<Sync, T>& state) noexcept {
    return Future<T, Sync>(&state);
  }
};

/// A body that returns a Future may be a coroutine, whose frame only points to its captures and to
/// its token. So it is called on the heap, and stays there until that coroutine is done.
template <class T, class Sync>
struct CallOnce<Future<T, Sync>> {
  template <class Body>
  static Future<T, Sync> of(Body& body, const StopToken& token) {
    struct Keeper final : Follower<Sync> {
      Keeper(Body& moved, StopToken its) : body(std::move(moved)), token(std::move(its)) {}
      void notify() noexcept override { delete this; }
      Body body;
      const StopToken token;
    };
    auto keeper = std::make_unique<Keeper>(body, token);
    Future<T, Sync> result = detail::call(keeper->body, keeper->token);
    if (result.valid() && FutureAccess::state(result).is_coroutine()) {
      FutureAccess::state(result).attach(*keeper.release());
    }
    return result;
  }
};

/// A new shared state and its two owners. If the entry is never accepted, it cancels the future.
template <class Sync, class Result, class State>
struct Submission {
  template <class Link, class F, class... Arguments>
  Submission(Link& link, F&& body, const Arguments&... arguments)
      : state((require_callable<std::decay_t<F>>(body),
               new State(link, std::forward<F>(body), arguments...))),
        future(state) {
    TaskAccess::adopt(entry, *state);
  }

  [[nodiscard]] MovingSource source() noexcept { return {entry}; }

  State* state;
  Future<Result, Sync> future;
  Task entry;
};

}  // namespace detail
}  // namespace ctlpool
