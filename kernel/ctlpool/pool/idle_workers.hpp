// SPDX-License-Identifier: MIT
// Workers with nothing to run, and the rule that no wake-up is lost.
//
// A *sleeper* is on the stack here and waits for a signal. A *searcher* is awake and will look at
// the queue before it sleeps. One atomic word counts both.
//
//   A submitter        queues its task,    then reads the word.
//   A parking worker   changes the word,   then reads the queue.
//
// All four steps are seq_cst, so at least one of the two sees the other. A submitter that sees a
// searcher wakes nobody, which keeps system calls out of a busy pool. In return the last searcher
// to stop looks at the queue, and wakes a sleeper if anything is left.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/sync.hpp"
#include "counter.hpp"
#include "worker.hpp"

namespace ctlpool::detail {

class IdleCounts {
 public:
  static constexpr std::uint64_t sleeper = 1;
  static constexpr std::uint64_t searcher = std::uint64_t{1} << 32U;

  explicit constexpr IdleCounts(std::uint64_t bits) noexcept : bits_(bits) {}
  [[nodiscard]] constexpr bool has_sleeper() const noexcept { return bits_ % searcher != 0; }
  [[nodiscard]] constexpr bool needs_wake() const noexcept {
    return bits_ != 0 && bits_ < searcher;
  }

 private:
  std::uint64_t bits_;
};

/// A `Lock` parameter is the caller's proof that the pool's mutex is held.
template <class Sync>
class IdleWorkers {
 public:
  using Lock = typename Sync::Lock;

  [[nodiscard]] IdleCounts load(const char* action) const noexcept {
    const std::uint64_t bits = counts_.load();
    Sync::step(action, bits);
    return IdleCounts(bits);
  }

  void start_search() noexcept { change("StartSearch", IdleCounts::searcher); }

  /// If the result needs a wake, the caller owes the queue a look.
  [[nodiscard]] IdleCounts stop_search() noexcept {
    return change("StopSearch", 0 - IdleCounts::searcher);
  }

  /// Makes `worker` a sleeper. It owes the queue a look before it waits.
  void park(Lock& /*held*/, Worker<Sync>& worker, bool was_searching) noexcept {
    worker.signal.store(Signal::none);
    sleepers_.write().stack.push(worker);
    change("Park", IdleCounts::sleeper - (was_searching ? IdleCounts::searcher : 0));
  }

  /// Makes a sleeper a searcher.
  void unpark(Lock& /*held*/, Worker<Sync>& worker, const char* action) noexcept {
    remove(worker);
    change(action, IdleCounts::searcher - IdleCounts::sleeper);
  }

  /// The newest sleeper goes first: its cache is warm, and the oldest can reach their keep-alive.
  void wake_one(Lock& held) noexcept {
    Worker<Sync>* worker = sleepers_.read().stack.top();
    if (worker == nullptr) return Sync::step("WakeNobody");
    unpark(held, *worker, "WakeOne");
    worker->tell(Signal::look);
  }

  void wake_all(Lock& held) noexcept {
    change("WakeAll", sleeping(held) * (IdleCounts::searcher - IdleCounts::sleeper));
    while (Worker<Sync>* worker = sleepers_.read().stack.top()) {
      remove(*worker);
      worker->tell(Signal::look);
    }
  }

  /// Takes a sleeper for a direct hand-off. The caller owes it deliver().
  [[nodiscard]] Worker<Sync>* claim(Lock& /*held*/) noexcept {
    Worker<Sync>* worker = sleepers_.read().stack.top();
    if (worker == nullptr) {
      Sync::step("ClaimNobody");
      return nullptr;
    }
    has_spinner.set(0);
    remove(*worker);
    change("ClaimSleeper", 0 - IdleCounts::sleeper);
    worker->tell(Signal::task_coming);
    return worker;
  }

  /// Whether this sleeper must wake at `due` because no other wakes by then. One watcher is
  /// enough: it wakes as a searcher, and so hands the queue on.
  [[nodiscard]] bool watch(Lock& /*held*/, Worker<Sync>& worker, TimePoint due) noexcept {
    Sleepers& sleepers = sleepers_.write();
    if (sleepers.watcher != nullptr && sleepers.watched <= due) return false;
    sleepers.watcher = &worker;
    sleepers.watched = due;
    return true;
  }

  [[nodiscard]] std::size_t sleeping(Lock& /*held*/) const noexcept {
    return sleepers_.read().stack.size();
  }

  /// A guess, which only ever times a submitter's pause: the top sleeper is still on its CPU.
  Counter has_spinner;

 private:
  struct Sleepers {
    WorkerStack<Sync, &Worker<Sync>::idle_links> stack;
    Worker<Sync>* watcher = nullptr;
    TimePoint watched = never;
  };

  IdleCounts change(const char* action, std::uint64_t amount) noexcept {
    const std::uint64_t bits = counts_.fetch_add(amount) + amount;
    Sync::step(action, bits);
    return IdleCounts(bits);
  }

  void remove(Worker<Sync>& worker) noexcept {
    Sleepers& sleepers = sleepers_.write();
    sleepers.stack.remove(worker);
    if (sleepers.watcher == &worker) sleepers.watcher = nullptr;
  }

  typename Sync::template Atomic<std::uint64_t> counts_{0};
  typename Sync::template Guarded<Sleepers> sleepers_;  // guarded by the pool's mutex
};

}  // namespace ctlpool::detail
