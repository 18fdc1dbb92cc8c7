// SPDX-License-Identifier: MIT
// A real pool on real threads, whose tasks hold their workers until released, and what can be seen
// of it and of the spec in the same words.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <ctlpool/exec/thread_pool.hpp>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "resting_spec.hpp"

namespace pool_against_spec {

inline constexpr std::chrono::hours long_keep_alive{1};

/// All that a task's own code can tell about its fate. Each is a letter in a description.
enum class Progress : char { unmade = '-', waiting = 'w', running = 'R', ran = 'd', dropped = 'x' };

inline std::string describe(spec::Word word, std::size_t idle, std::size_t queued, unsigned hooks,
                            const std::string& tasks) {
  return to_string(word) + " idle=" + std::to_string(idle) + " queued=" + std::to_string(queued) +
         " hooks=" + std::to_string(hooks) + " tasks=" + tasks;
}

inline Progress progress_of(const spec::State& state, spec::Small task) {
  if (state.fate[task] == spec::Fate::unborn) return Progress::unmade;
  if (state.fate[task] == spec::Fate::ran) return Progress::ran;
  if (state.fate[task] != spec::Fate::pending) return Progress::dropped;
  const bool is_queued = std::count(state.queue.begin(), state.queue.end(), task) != 0;
  return is_queued ? Progress::waiting : Progress::running;
}

inline std::string describe(const spec::State& state) {
  std::string tasks;
  for (spec::Small task = 1; task <= spec::most_tasks; ++task) {
    tasks += static_cast<char>(progress_of(state, task));
  }
  return describe(state.ctl.word(), state.sleepers.size(), state.queue.size(), state.hooks, tasks);
}

class ObservedPool {
  struct Slot {
    std::atomic<Progress> progress{Progress::unmade};
    std::atomic<bool> released{false};
  };

  struct MarkDropped {
    void operator()(Slot* slot) const {
      if (slot->progress == Progress::waiting) slot->progress = Progress::dropped;
    }
  };

 public:
  explicit ObservedPool(const spec::Constants& constants) : pool_(options_for(constants)) {}
  ~ObservedPool() {
    for (spec::Small task = 1; task <= spec::most_tasks; ++task) release(task);
  }

  ctlpool::ThreadPool* operator->() { return &pool_; }

  auto make_task(spec::Small task) {
    slots_[task].progress = Progress::waiting;
    return [slot = std::unique_ptr<Slot, MarkDropped>(&slots_[task])] {
      slot->progress = Progress::running;
      slot->released.wait(false);
      slot->progress = Progress::ran;
    };
  }

  void release(spec::Small task) {
    slots_[task].released = true;
    slots_[task].released.notify_all();
  }

  void fail_starts(bool fail) { starts_fail_ = fail; }

  /// The description as soon as it equals `expected`, or else when patience runs out.
  std::string await(const std::string& expected) const {
    // Only a failure waits this long, and shrinking repeats it many times.
    static std::chrono::milliseconds patience{10'000};
    const auto deadline = std::chrono::steady_clock::now() + patience;
    std::string seen;
    while ((seen = description()) != expected) {
      if (std::chrono::steady_clock::now() > deadline) {
        patience = std::chrono::milliseconds(200);
        break;
      }
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    return seen;
  }

 private:
  [[nodiscard]] std::string description() const {
    // The tasks first: a worker that has finished one is then seen awake, or where it went next.
    std::string tasks;
    for (std::size_t task = 1; task < slots_.size(); ++task) {
      tasks += static_cast<char>(slots_[task].progress.load());
    }
    const ctlpool::Stats stats = pool_.stats();
    const spec::Word word{static_cast<spec::Phase>(stats.state),
                          static_cast<std::uint32_t>(stats.pool_size)};
    return describe(word, stats.idle, stats.queued, hooks_, tasks);
  }

  static ctlpool::Queue queue_for(spec::Small capacity) {
    if (capacity == spec::unbounded) return ctlpool::Queue::unbounded();
    return capacity == 0 ? ctlpool::Queue::handoff() : ctlpool::Queue::bounded(capacity);
  }

  ctlpool::Options options_for(const spec::Constants& constants) {
    using ctlpool::Growth;
    return {.core_size = constants.limits.core,
            .max_size = constants.limits.max,
            .keep_alive = long_keep_alive,
            .allow_core_timeout = constants.limits.core_timeout,
            .queue = queue_for(constants.capacity),
            .growth = constants.threads_first ? Growth::threads_first : Growth::queue_first,
            .rejection = ctlpool::Rejection::discard_oldest,
            .thread_factory =
                [this](std::function<void()> body) {
                  if (starts_fail_) throw std::runtime_error("no thread");
                  return std::thread(std::move(body));
                },
            .on_error = [](const std::exception_ptr&) {},
            .on_terminated = [this] { ++hooks_; }};
  }

  std::array<Slot, spec::most_tasks + 1> slots_;
  std::atomic<bool> starts_fail_{false};
  std::atomic<unsigned> hooks_{0};
  ctlpool::ThreadPool pool_;
};

}  // namespace pool_against_spec
