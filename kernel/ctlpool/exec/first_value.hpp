// SPDX-License-Identifier: MIT
// What invoke_any's caller shares with its tasks.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/event_count.hpp"
#include "../base/ref.hpp"
#include "future_core.hpp"

namespace ctlpool::detail {

/// Decided by the first task that has a value, or else by the last to end.
template <class Sync>
class FirstValue final : public FutureOutcome<Sync>::Listener, public Awaited {
 public:
  explicit FirstValue(std::size_t tasks) : unfinished_(tasks) {}

  void hear(FutureOutcome<Sync>& future, bool has_value) noexcept override {
    FutureOutcome<Sync>* nobody = nullptr;
    if (has_value && winner_.compare_exchange_strong(nobody, &future)) {
      decided_.notify();
      future.link().room.wake_all();  // the caller may still be offering the others
      if (const Ref<FutureCore<Sync>> loser = swap_callers_task({})) loser->cancel();
    } else if (unfinished_.fetch_sub(1) == 1) {
      decided_.notify();
    }
  }

  [[nodiscard]] FutureOutcome<Sync>* winner() const noexcept { return winner_.load(); }

  [[nodiscard]] Needs needs() const noexcept override {
    return winner() != nullptr || unfinished_.load() == 0 ? Needs::nothing : Needs::no_worker;
  }
  [[nodiscard]] bool is_decided() const noexcept { return needs() == Needs::nothing; }

  bool await(TimePoint deadline) {
    return decided_.await([&] { return is_decided(); }, deadline);
  }

  /// While the caller runs one of the tasks it cannot cancel that one, so the winner does.
  void run_on_caller(Runner& helper, FutureCore<Sync>& task) {
    struct Forget {
      FirstValue& self;
      ~Forget() { self.swap_callers_task({}); }
    } const afterwards{*this};
    swap_callers_task(Ref<FutureCore<Sync>>::to(task));
    if (winner() == nullptr) helper.run_awaited(task);
  }

 private:
  Ref<FutureCore<Sync>> swap_callers_task(Ref<FutureCore<Sync>> task) noexcept {
    const typename Sync::Lock lock(mutex_);
    return std::exchange(callers_task_.write(), std::move(task));
  }

  typename Sync::template Atomic<FutureOutcome<Sync>*> winner_{nullptr};
  typename Sync::template Atomic<std::size_t> unfinished_;
  EventCount<Sync> decided_;
  typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Ref<FutureCore<Sync>>> callers_task_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
