// SPDX-License-Identifier: MIT
// What a composed future is waiting for. A worker that waits for it finds the queued tasks at the
// bottom through these, and runs them, as it would for a plain future.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "../exec/future_wait.hpp"
#include "follow.hpp"

namespace ctlpool::detail {

template <class Sync>
class Parts {
 public:
  using Part = Ref<FutureCore<Sync>>;

  /// Stages only rise, since the one that comes earlier may be set later.
  enum class Stage : std::uint8_t { inputs, task, result, ended };

  /// Returns the parts that it no longer has.
  std::vector<Part> set_parts(Stage stage, std::vector<Part> parts) noexcept {
    const typename Sync::Lock lock(mutex_);
    Current& current = current_.write();
    if (stage < current.stage) return parts;
    current.stage = stage;
    ++current.version;
    return std::exchange(current.parts, std::move(parts));
  }

  /// Without memory, only the help is lost.
  void set_part(Stage stage, FutureCore<Sync>& part) noexcept {
    (void)capture([&] { set_parts(stage, {Part::to(part)}); });
  }

  /// The first part, if the future is at that stage.
  [[nodiscard]] Part part_at(Stage stage) const noexcept {
    const typename Sync::Lock lock(mutex_);
    const Current& current = current_.read();
    return current.stage == stage && !current.parts.empty() ? current.parts.front() : Part();
  }

  /// Whether it has waited for `root`, which it does only on a worker. Parts become runnable with
  /// no word to this thread, so it looks again from time to time.
  static bool await_on_worker(FutureCore<Sync>& root) {
    Sequel<Sync>::catch_up();
    if (Sync::thread_slot() == nullptr && root.link().thread_slot() == nullptr) return false;
    constexpr std::chrono::microseconds longest{16'000};
    for (std::chrono::microseconds patience{0};;) {
      run_queued_parts(root, patience == longest);
      if (root.is_settled()) return true;
      patience = std::clamp(4 * patience, longest / 64, longest);
      std::optional<Stall<Sync>> stall;
      if (const auto* holder = PermitHolder<Sync>::here(root.link())) {
        stall.emplace(*holder, &root).announce();
      }
      if (root.sleep_until(Sync::now() + patience)) return true;
    }
  }

  bool needs_only_one = false;  // set before it is shared

 protected:
  ~Parts() = default;

  /// For a task that is ready and is in no queue.
  virtual void run_if_stuck() {}

 private:
  struct Current {
    Stage stage = Stage::inputs;
    std::uint64_t version = 0;
    std::vector<Part> parts;
  };

  struct Visit {
    Part future;
    std::uint64_t version = 0;
    std::size_t next = 0;
  };

  [[nodiscard]] Part next_part(Visit& visit) const noexcept {
    const typename Sync::Lock lock(mutex_);
    const Current& current = current_.read();
    if (std::exchange(visit.version, current.version) != current.version) visit.next = 0;
    return visit.next < current.parts.size() ? current.parts[visit.next++] : Part();
  }

  /// Running one of several parts of which any will do ties this thread to it, so that comes last.
  static void run_queued_parts(FutureCore<Sync>& root, bool is_overdue) {
    std::vector<Visit> path{{Part::to(root)}};
    while (!path.empty() && !root.is_settled()) {
      FutureCore<Sync>& future = *path.back().future;
      Parts* parts = future.parts();
      if (parts == nullptr) {
        run_if_queued(future);
      } else if (!future.is_settled() && (is_overdue || !parts->needs_only_one)) {
        if (Part part = parts->next_part(path.back())) {
          path.push_back({std::move(part)});
          continue;
        }
        parts->run_if_stuck();
      }
      Sequel<Sync>::catch_up();
      path.pop_back();
    }
  }

  static void run_if_queued(FutureCore<Sync>& task) {
    if (task.is_spent() || task.repeats() || task.next_due() > Sync::now()) return;
    const PermitHolder<Sync>* holder = PermitHolder<Sync>::here(task.link());
    if (Runner* helper = holder != nullptr ? helper_in(*holder) : nullptr)
      helper->run_awaited(task);
  }

  mutable typename Sync::Mutex mutex_;
  typename Sync::template Guarded<Current> current_;  // guarded by mutex_
};

}  // namespace ctlpool::detail
