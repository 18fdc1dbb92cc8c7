// SPDX-License-Identifier: MIT
// One task on a worker: its hooks, its errors and its statistics.
#pragma once

#include <cstdint>
#include <exception>

#include "settings.hpp"
#include "task.hpp"
#include "task_source.hpp"
#include "worker.hpp"

namespace ctlpool::detail {

template <class Sync>
class TaskRunner {
 public:
  TaskRunner(const Settings& settings, const StopToken& token, WorkCounters& counters) noexcept
      : settings_(settings),
        token_(token),
        counters_(counters),
        is_observed_(settings.measure_time || settings.before_execute || settings.after_execute) {}

  /// Leaves `task` empty.
  void run(Task& task) noexcept {
    if (Tracked* tracked = TaskAccess::tracked(task)) {
      TaskAccess::forget(task);
      run_tracked(*tracked, &task);
      return tracked->release_entry();
    }
    account_for(&task, [&] {
      std::exception_ptr error = capture([&] { task(token_); });
      if (error) settings_.report(error);
      return error;
    });
  }

  /// For a task on this worker that waits for another which is still queued.
  static void run_now(void* runner, Tracked& awaited) noexcept {
    static_cast<TaskRunner*>(runner)->run_tracked(awaited, nullptr);
  }

 private:
  void run_tracked(Tracked& tracked, const Task* entry) noexcept {
    if (!tracked.begin()) return;
    account_for(entry, [&] { return tracked.run_body(token_); });
    tracked.finish();  // last, so that whoever sees the result also sees it in stats()
  }

  template <class Body>
  void account_for(const Task* entry, Body body) noexcept {
    const std::uint64_t was_active = counters_.is_active.get();  // true inside run_now
    counters_.is_active.set(1);
    if (is_observed_ ? observe(entry, body) : body()) counters_.failed.add(1);
    counters_.completed.add(1);
    counters_.is_active.set(was_active);
  }

  template <class Body>
  [[gnu::noinline]] std::exception_ptr observe(const Task* entry, Body body) noexcept {
    settings_.call_hook(settings_.before_execute);
    const std::uint64_t start = settings_.measure_time ? ticks(Sync::now()) : 0;
    std::exception_ptr error = body();
    if (settings_.measure_time) {
      counters_.add_times(entry != nullptr ? TaskAccess::waited(*entry, start) : 0,
                          ticks(Sync::now()) - start);
    }
    settings_.call_hook(settings_.after_execute, error);
    return error;
  }

  const Settings& settings_;
  const StopToken& token_;
  WorkCounters& counters_;
  const bool is_observed_;
};

}  // namespace ctlpool::detail
