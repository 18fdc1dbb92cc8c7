// SPDX-License-Identifier: MIT
// ctlpool's ThreadPool as the subject of a replay.
#pragma once

#include <chrono>
#include <cstddef>
#include <ctlpool/ctlpool.hpp>
#include <exception>
#include <functional>
#include <map>
#include <stdexcept>
#include <utility>

#include "replay.hpp"

namespace jdk {

class CtlpoolSubject final : public Subject {
 public:
  /// A script that removes tasks needs their futures, so it goes through submit().
  explicit CtlpoolSubject(const Script& script)
      : keeps_futures_(script.uses("remove")), pool_(options_of(script)) {}

  Verdict execute(std::function<void()> task, int priority, int id) override {
    const auto submitted_before = pool_.stats().submitted;
    try {
      if (keeps_futures_) {
        futures_[id] = pool_.submit(ctlpool::Priority{priority}, std::move(task));
      } else {
        pool_.execute(ctlpool::Priority{priority}, std::move(task));
      }
    } catch (const ctlpool::RejectedError&) {
      return Verdict::rejected;
    }
    return pool_.stats().submitted == submitted_before ? Verdict::discarded : Verdict::accepted;
  }

  void remove(int id) override {
    const auto found = futures_.find(id);
    if (found == futures_.end() || !found->second.cancel()) {
      throw std::logic_error("that task is not queued");
    }
    pool_.purge();
  }

  void set_core(int size) override { pool_.set_core_size(static_cast<std::size_t>(size)); }
  void set_max(int size) override { pool_.set_max_size(static_cast<std::size_t>(size)); }
  void core_timeout(bool allow) override { pool_.allow_core_timeout(allow); }
  void set_keep_alive(std::chrono::nanoseconds span) override { pool_.set_keep_alive(span); }
  bool prestart() override { return pool_.prestart_core_thread(); }
  void shutdown() override { pool_.shutdown(); }
  std::size_t shutdown_now() override { return pool_.shutdown_now().size(); }

  Snapshot snapshot(std::size_t busy) override {
    const ctlpool::Stats stats = pool_.stats();
    const bool sleeper_will_expire =
        stats.idle != 0 && stats.keep_alive < std::chrono::hours(1) &&
        (stats.allow_core_timeout || stats.pool_size > stats.core_size);
    return {.state = name_of(stats.state),
            .pool = static_cast<int>(stats.pool_size),
            .largest = static_cast<int>(stats.largest_pool_size),
            .queued = static_cast<int>(stats.queued),
            .completed = static_cast<int>(stats.completed),
            .is_at_rest = stats.active == busy && stats.idle + busy == stats.pool_size &&
                          !sleeper_will_expire};
  }

 private:
  static const char* name_of(ctlpool::RunState state) {
    if (state == ctlpool::RunState::running) return "running";
    return state == ctlpool::RunState::terminated ? "terminated" : "shutting-down";
  }

  static ctlpool::Options options_of(const Script& script) {
    using ctlpool::Queue;
    using ctlpool::Rejection;
    ctlpool::Options options;
    options.core_size = static_cast<std::size_t>(script.core);
    options.max_size = static_cast<std::size_t>(script.max);
    options.keep_alive = std::chrono::hours(1);
    options.on_error = [](const std::exception_ptr&) {};
    const auto capacity = static_cast<std::size_t>(script.capacity);
    if (script.queue == "bounded") options.queue = Queue::bounded(capacity);
    if (script.queue == "handoff") options.queue = Queue::handoff();
    if (script.queue == "priority") options.queue = Queue::priority();
    if (script.reject == "caller-runs") options.rejection = Rejection::caller_runs;
    if (script.reject == "discard") options.rejection = Rejection::discard;
    if (script.reject == "discard-oldest") options.rejection = Rejection::discard_oldest;
    return options;
  }

  const bool keeps_futures_;
  std::map<int, ctlpool::Future<void>> futures_;
  ctlpool::ThreadPool pool_;
};

}  // namespace jdk
