// SPDX-License-Identifier: MIT
// Futures that the clock ends: a sleep, and a limit on another future.
#pragma once

#include <memory>
#include <utility>

#include "../exec/composed.hpp"
#include "../exec/scheduled_pool.hpp"

namespace ctlpool {

/// Done once that time has passed. It holds no thread meanwhile, and cancel() removes its timer.
template <class Sync>
[[nodiscard]] Future<void, Sync> sleep_for(BasicScheduledPool<Sync>& timers, Duration span) {
  return timers.schedule(span, [] {});
}

/// The same, but a stop request cancels it, on the thread that makes the request.
template <class Sync>
[[nodiscard]] Future<void, Sync> sleep_for(BasicScheduledPool<Sync>& timers, Duration span,
                                           const detail::StopToken& stop) {
  Future<void, Sync> sleep = sleep_for(timers, stop.stop_requested() ? (Duration::max)() : span);
  detail::FutureCore<Sync>& timer = detail::FutureAccess::state(sleep);
  auto cancel = [kept = detail::Ref<detail::FutureCore<Sync>>::to(timer)] { kept->cancel(); };
  detail::with_all_inputs(timer, [&] {
    auto on_stop =
        std::make_unique<detail::StopCallback<decltype(cancel)>>(stop, std::move(cancel));
    detail::on_end(timer, [kept = std::move(on_stop)] {});
  });
  return sleep;
}

namespace detail {

/// A race between a future and its timer.
template <class Sync, class T>
class Timed final : public Composed<Sync, T> {
 public:
  Timed(const Future<T, Sync>& work, const Future<void, Sync>& timer)
      : Composed<Sync, T>(Ref<PoolLink<Sync>>::to(FutureAccess::state(work).link()), Join::any),
        work_(work),
        timer_(timer) {}

  /// At the end of either. A result that is there wins, whichever is told first.
  void decide() noexcept {
    if (!this->claim()) return;
    const Future<T, Sync> work = work_.read();
    if (FutureAccess::state(work).is_over()) return this->pass_on(work);
    const Ending timer = FutureAccess::state(timer_.read()).ending();
    work.cancel();
    if (timer.phase == Phase::cancelled) return this->end_like(timer);
    this->end_like({Phase::done, {}, make_error([] { return TimeoutError("with_timeout"); })});
  }

 private:
  void destroy_body() noexcept override {
    Composed<Sync, T>::destroy_body();
    std::exchange(timer_.write(), {}).cancel();
    work_.write() = {};
  }

  typename Sync::template Guarded<Future<T, Sync>> work_;
  typename Sync::template Guarded<Future<void, Sync>> timer_;
};

}  // namespace detail

/// The outcome of `future` if that comes in time. Otherwise it cancels `future`, and has a
/// TimeoutError. Cancelling it removes its timer, and leaves `future` alone.
template <class T, class Sync>
[[nodiscard]] Future<T, Sync> with_timeout(BasicScheduledPool<Sync>& timers,
                                           const Future<T, Sync>& future, Duration limit) {
  using State = detail::Timed<Sync, T>;
  if (future.is_done()) return future;
  const Future<void, Sync> timer = sleep_for(timers, limit);
  Future<T, Sync> result;
  detail::with_all_inputs(detail::FutureAccess::state(timer), [&] {
    detail::Production<State, Sync, T> made(new State(future, timer));
    State& race = *made.state;
    detail::with_all_inputs(race, [&] {
      race.inputs()->add(detail::FutureAccess::state(future), [&race] { race.decide(); });
      race.inputs()->add(detail::FutureAccess::state(timer), [&race] { race.decide(); });
    });
    result = std::move(made.future);
  });
  return result;
}

}  // namespace ctlpool
