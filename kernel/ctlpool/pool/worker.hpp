// SPDX-License-Identifier: MIT
// What other threads may touch of one worker.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "counter.hpp"
#include "link.hpp"
#include "task.hpp"
#include "task_source.hpp"

namespace ctlpool::detail {

/// What a new or parked worker is told.
enum class Signal : std::uint8_t {
  none,
  look,         ///< Look at the queue, the word and the limits.
  task_coming,  ///< A submitter has claimed the worker and is filling its mailbox.
  task_ready,
};

struct WorkTotals {
  std::size_t active = 0;
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t queue_wait = 0;  // the four times are in nanoseconds
  std::uint64_t run_time = 0;
  std::uint64_t longest_queue_wait = 0;
  std::uint64_t longest_run_time = 0;
};

/// Kept per worker: one shared counter would cost more than the rest of a task's trip.
struct WorkCounters {
  Counter is_active, completed, failed, queue_wait, run_time, longest_queue_wait, longest_run_time;

  void add_times(std::uint64_t waited, std::uint64_t ran) noexcept {
    queue_wait.add(waited);
    run_time.add(ran);
    longest_queue_wait.set(std::max(longest_queue_wait.get(), waited));
    longest_run_time.set(std::max(longest_run_time.get(), ran));
  }

  void add_to(WorkTotals& totals) const noexcept {
    totals.active += static_cast<std::size_t>(is_active.get());
    totals.completed += completed.get();
    totals.failed += failed.get();
    totals.queue_wait += queue_wait.get();
    totals.run_time += run_time.get();
    totals.longest_queue_wait = std::max(totals.longest_queue_wait, longest_queue_wait.get());
    totals.longest_run_time = std::max(totals.longest_run_time, longest_run_time.get());
  }
};

template <class Sync>
struct Worker {
  struct Links {
    Worker* newer = nullptr;
    Worker* older = nullptr;
  };

  explicit Worker(void* owner) : pool(owner) {}

  /// The caller holds the pool's mutex, so the worker cannot end between the two steps.
  void tell(Signal news) noexcept {
    signal.store(news);
    wakeup.notify_one();
  }

  /// Follows tell(task_coming), with no lock held: moving a task runs the user's code. The worker
  /// may be gone as soon as the store is done.
  void deliver(const TaskSource& source) noexcept {
    source(mailbox.write());
    signal.store(Signal::task_ready);
  }

  [[gnu::noinline]] void receive(Task& into) noexcept {
    for (unsigned round = 0; signal.load() != Signal::task_ready; ++round) Sync::yield(round);
    into = std::move(mailbox.write());
  }

  typename Sync::template Atomic<Signal> signal{Signal::none};
  typename Sync::template Guarded<Task> mailbox;
  typename Sync::Condition wakeup;  // with the pool's mutex
  Links idle_links;                 // guarded by the pool's mutex, like the next two
  Links set_links;
  std::uint64_t number = 0;  // from 1, in the order of starting
  void* const pool;
  WorkCounters counters;
  typename Sync::Thread thread;
  Presence<Sync> presence;  // here, so that it outlasts the thread's thread_local destructors
};

/// An intrusive stack, so that parking a worker neither allocates nor searches.
template <class Sync, typename Worker<Sync>::Links Worker<Sync>::*Member>
class WorkerStack {
 public:
  [[nodiscard]] Worker<Sync>* top() const noexcept { return top_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void push(Worker<Sync>& worker) noexcept {
    worker.*Member = {nullptr, top_};
    if (top_ != nullptr) (top_->*Member).newer = &worker;
    top_ = &worker;
    ++size_;
  }

  void remove(Worker<Sync>& worker) noexcept {
    const auto links = worker.*Member;
    if (links.older != nullptr) (links.older->*Member).newer = links.newer;
    (links.newer != nullptr ? (links.newer->*Member).older : top_) = links.older;
    --size_;
  }

 private:
  Worker<Sync>* top_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace ctlpool::detail
