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
    if (is_observed_ || TaskAccess::tracked(task) != nullptr) return run_in_full(task);
    counters_.is_active.set(1);
    count(run_plain(task));
  }

  /// For a task on this worker that waits for another, which it has won while it was queued.
  static void run_now(void* worker, Tracked& awaited) noexcept {
    auto& runner = *static_cast<TaskRunner*>(worker);
    runner.count(runner.observe(nullptr, &awaited), true);
    awaited.finish();
  }

 private:
  [[gnu::noinline]] void run_in_full(Task& task) noexcept {
    Tracked* tracked = TaskAccess::tracked(task);
    if (tracked == nullptr) return count(observe(&task, nullptr));
    TaskAccess::forget(task);
    if (tracked->begin()) {
      count(observe(&task, tracked));
      tracked->finish();  // last, so that whoever sees the result also sees it in stats()
    }
    tracked->release_entry();
  }

  std::exception_ptr run_plain(Task& task) noexcept {
    std::exception_ptr error = capture([&] { TaskAccess::run(task, token_); });
    if (error) settings_.report(error);
    return error;
  }

  void count(const std::exception_ptr& error, bool is_nested = false) noexcept {
    if (error) counters_.failed.add(1);
    counters_.completed.add(1);
    counters_.is_active.set(is_nested);
  }

  /// Runs `tracked`, or if that is null, `entry`. A task that is run early has no entry.
  std::exception_ptr observe(Task* entry, Tracked* tracked) noexcept {
    counters_.is_active.set(1);
    settings_.call_hook(settings_.before_execute);
    const std::uint64_t start = settings_.measure_time ? ticks(Sync::now()) : 0;
    std::exception_ptr error = tracked != nullptr ? tracked->run_body(token_) : run_plain(*entry);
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
