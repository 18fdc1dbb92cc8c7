// SPDX-License-Identifier: MIT
// Future::then and Future::recover. Once its input is done, a continuation is submitted as an
// ordinary task, whose own future is one of its parts.
#pragma once

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "annex.hpp"
#include "composed.hpp"

namespace ctlpool::detail {

template <class Result>
struct Unwrapped {
  using Type = Result;
};
template <class T, class Sync>
struct Unwrapped<Future<T, Sync>> {
  using Type = T;
};

template <class Sync, class Queue, class Target, class T, class Body>
class Continuation final : public Composed<Sync, T> {
  using Base = Composed<Sync, T>;
  using Shared = PolicyPool<Sync, Queue>;
  using Stage = typename Base::Stage;
  static constexpr bool unwraps = std::is_same_v<ResultOf<Body>, Future<T, Sync>>;

 public:
  Continuation(Shared& pool, Body&& body) : Base(Ref<PoolLink<Sync>>::to(*pool.link)) {
    body_.write().emplace(std::move(body));
  }

  void submit() noexcept {
    if (this->is_settled()) return;
    bool has_pool = false;
    static_cast<LinkTo<Sync, Queue>&>(this->link()).visit([&](Pool<Sync, Queue>& pool) {
      has_pool = true;
      fail_on(capture([&] { submit_to(static_cast<Shared&>(pool)); }));
    });
    if (!has_pool) this->drop(CancelReason::shutdown, nullptr);
  }

 private:
  using Kept = Ref<Continuation>;

  /// The pool's task. It throws as the body does, so that hooks and statistics see that.
  struct Run {
    Kept self;
    bool operator()() const {
      if (!self->claim()) return false;
      self->run();
      if (const std::exception_ptr& error = self->ending_.read().error)
        std::rethrow_exception(error);
      return true;
    }
  };

  void submit_to(Shared& pool) {
    auto task = ExecutorAccess::prepare<Target>(pool, Run{Kept::to(*this)});
    follow(*task.state, [self = Kept::to(*this), future = task.future] { self->after(future); });
    if constexpr (!Queue::has_delays) {
      if (pool.policy() == Rejection::block) {
        const Admission admission = Submitter<Sync>(pool, {}).admit(task.source());
        if (admission) return this->set_part(Stage::task, *task.state);
        if (admission.reason() == Refusal::saturated)
          return leave_to_courier(pool, std::move(task));
      }
    }
    // The deadline matters only if the policy has just been changed to Rejection::block.
    if (!offer(pool, task, Sync::now())) leave_to_courier(pool, std::move(task));
  }

  /// False if the deadline came first.
  template <class Submission>
  bool offer(Shared& pool, Submission& task, TimePoint deadline) noexcept {
    const std::exception_ptr error =
        capture([&] { ExecutorAccess::offer<Target>(pool, task, deadline, nullptr); });
    if (error && !pool.lifecycle().load().is_running()) this->drop(CancelReason::shutdown, nullptr);
    fail_on(error);
    if (task.entry) return error != nullptr;
    this->set_part(Stage::task, *task.state);
    return true;
  }

  template <class Submission>
  void leave_to_courier(Shared& pool, Submission task) {
    is_stuck_.store(true);
    auto errand = [self = Kept::to(*this), kept = Ref<Shared>::to(pool),
                   task = std::move(task)]() mutable {
      if (self->phase() == Phase::disowned) self->offer(*kept, task, never);
    };
    Annex<Sync>& annex = Annex<Sync>::of(pool);
    const Admission admission = annex.courier().try_execute(std::move(errand));
    annex.note_errand();
    if (!admission) this->drop(CancelReason::no_thread, admission.cause());
  }

  /// The courier waits for room, which this worker may be the one to make.
  void run_if_stuck() override {
    const PermitHolder<Sync>* holder = PermitHolder<Sync>::here(this->link());
    Runner* helper = holder != nullptr ? helper_in(*holder) : nullptr;
    if (helper == nullptr || !is_stuck_.load() || this->phase() != Phase::disowned) return;
    auto body = [this] {
      if (!this->claim()) return;
      run();
      conclude_run();
    };
    helper->run_unqueued(InlineSource<decltype(body)>{body});
  }

  void run() noexcept {
    this->hold();
    if constexpr (unwraps) {
      this->set_error(capture([&] { result_.write() = (*body_.write())(); }));
    } else {
      this->produce([&]() -> T { return (*body_.write())(); });
    }
    this->hold(false);
  }

  void after(const Future<bool, Sync>& task) noexcept {
    const FutureCore<Sync>& state = FutureAccess::state(task);
    if (task.is_cancelled()) return this->drop(state.ending().reason, state.ending().error);
    if (!state.has_value() || task.get()) conclude_run();
  }

  void conclude_run() noexcept {
    if constexpr (unwraps) {
      if (!this->ending_.read().error) {
        body_.write().reset();
        return this->stand_for(std::exchange(result_.write(), {}));
      }
    }
    this->complete();
  }

  void fail_on(const std::exception_ptr& error) noexcept {
    if (error && this->claim()) this->end_like({Phase::done, {}, error});
  }

  void destroy_body() noexcept override {
    body_.write().reset();
    const auto task = this->part_at(Stage::task);
    if (task && this->ending().phase == Phase::cancelled) task->cancel();  // to free its place
    Base::destroy_body();
  }

  typename Sync::template Guarded<std::optional<Body>> body_;
  typename Sync::template Guarded<Future<T, Sync>> result_;  // only if it unwraps
  typename Sync::template Atomic<bool> is_stuck_{false};
};

/// Makes a continuation, which `react(state, input)` submits or ends once `input` is done.
template <class T, class Sync, class Queue, class Target, class Input, class Body, class React>
Future<T, Sync> continue_with(const Future<Input, Sync>& input,
                              Executor<Sync, Queue, Target>& target, Body body, React react) {
  using State = Continuation<Sync, Queue, Target, T, Body>;
  FutureCore<Sync>& source = FutureAccess::state(input);
  auto& pool = ExecutorAccess::shared(target);
  pool.link->require_same_process();
  Production<State, Sync, T> next(new State(pool, std::move(body)));
  next.state->set_part(Parts<Sync>::Stage::inputs, source);
  follow(source, [state = next.state, input, react] { react(*state, input); });
  return std::move(next.future);
}

template <class Target>
struct NeedsComposeHeader {
  template <class Input, class Sync, class F>
  static auto then(const Future<Input, Sync>& input, Target& pool, F&& f) {
    require_callable<std::decay_t<F>>(f);
    auto body = [input, call = std::forward<F>(f)]() mutable -> decltype(auto) {
      if constexpr (std::is_void_v<Input>) {
        return call();
      } else {
        return call(input.get());
      }
    };
    using Result = typename Unwrapped<ResultOf<decltype(body)>>::Type;
    return continue_with<Result>(input, pool, std::move(body), [](auto& next, const auto& done) {
      const FutureCore<Sync>& state = FutureAccess::state(done);
      if (state.has_value()) return next.submit();
      if (next.claim()) next.end_like(state.ending());
    });
  }

  template <class T, class Sync, class G>
  static Future<T, Sync> recover(const Future<T, Sync>& input, Target& pool, G&& g) {
    require_callable<std::decay_t<G>>(g);
    auto body = [input, call = std::forward<G>(g)]() mutable -> decltype(auto) {
      return call(capture([&] { FutureAccess::state(input).throw_unless_value(); }));
    };
    return continue_with<T>(input, pool, std::move(body), [](auto& next, const auto& done) {
      if (!FutureAccess::state(done).has_value()) return next.submit();
      if (next.claim()) next.pass_on(done);
    });
  }
};

}  // namespace ctlpool::detail
