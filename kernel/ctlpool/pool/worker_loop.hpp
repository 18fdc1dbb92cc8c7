// SPDX-License-Identifier: MIT
// The life of a worker thread: take tasks, search, park, retire.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>

#include "pool.hpp"
#include "task_runner.hpp"

namespace ctlpool::detail {

template <class Sync, class Queue>
class WorkerLoop {
 public:
  static void thread_main(void* worker) noexcept {
    WorkerLoop(*static_cast<Worker<Sync>*>(worker)).run();
  }

 private:
  using Lock = typename Sync::Lock;
  enum class Look : std::uint8_t { found, may_search, must_rest };
  enum class Next : std::uint8_t { look_again, open_mailbox, leave };

  /// After a sleep this long, tasks come too seldom for a spin to catch one.
  static constexpr std::chrono::microseconds long_sleep{250};

  explicit WorkerLoop(Worker<Sync>& self) noexcept
      : pool_(*static_cast<Pool<Sync, Queue>*>(self.pool)),
        self_(self),
        runner_(pool_.settings, pool_.stop_token, self.counters) {}

  [[gnu::cold]] void run() noexcept {
    const bool has_first_task = await_start() != Signal::look;
    self_.presence.enter(pool_.link.get());
    name_thread();
    pool_.settings.call_hook(pool_.settings.on_thread_start);
    self_.presence.worker = &runner_;
    self_.presence.run_now = &TaskRunner<Sync>::run_now;

    run_tasks(has_first_task);

    self_.presence.worker = nullptr;
    stop_search();
    pool_.announce_room();
    pool_.settings.call_hook(pool_.settings.on_thread_exit);
    pool_.settle();
    Lock lock(pool_.mutex);
    pool_.workers.leave(lock, self_);
  }

  [[gnu::hot, gnu::flatten, gnu::noinline]] void run_tasks(bool has_first_task) noexcept {
    Task task;
    if (has_first_task) self_.receive(task);
    while (task || next_task(task)) {
      runner_.run(task);
      Sync::step("TaskDone");
    }
  }

  /// The thread does nothing until its starter has recorded it, so it cannot end unseen.
  Signal await_start() noexcept {
    Lock lock(pool_.mutex);
    const Signal first = await_signal(lock, never);
    Sync::step("WorkerBegin", self_.number);
    return first;
  }

  /// False once the worker has given up its permit.
  bool next_task(Task& task) noexcept {
    const Look first = look(task);
    if (first != Look::found) [[unlikely]] {
      return wait_for_task(first, task);
    }
    is_streaming_ = true;
    return true;
  }

  Look look(Task& task) noexcept {
    Pool<Sync, Queue>& pool = pool_;  // a member would be reloaded after every atomic operation
    const CtlWord word = pool.lifecycle.load("WorkerReadWord");
    const Limits limits = pool.load_limits("WorkerReadLimits");
    if (word.at_least(RunState::stop) || word.count() > limits.max) return Look::must_rest;
    auto claim = pool.queue.claim(cursor_);
    if (!claim) return word.is_running() ? Look::may_search : Look::must_rest;
    claim.take(task);
    pool.announce_room();
    return Look::found;
  }

  [[gnu::noinline]] bool wait_for_task(Look last, Task& task) noexcept {
    idle_since_ = never;
    has_timed_out_ = false;
    for (unsigned round = 0; last != Look::found; last = look(task)) {
      if (last == Look::may_search && round < search_rounds()) {
        start_search();
        // In a stream, looking again at once would trade cache lines for every single task.
        is_streaming_ ? Sync::back_off() : Sync::pause(round);
        ++round;
        continue;
      }
      const Next next = rest();
      if (next == Next::leave) return false;
      if (next == Next::open_mailbox) {
        self_.receive(task);
        return true;
      }
    }
    is_streaming_ = false;
    stop_search();
    return true;
  }

  /// A worker that takes hand-offs spins as a sleeper instead, where submitters can find it.
  [[nodiscard]] unsigned search_rounds() const noexcept {
    return spins_ && !Queue::has_delays && !pool_.hands_off ? Sync::spin_rounds() : 0;
  }

  void start_search() noexcept {
    if (!std::exchange(is_searching_, true)) pool_.idle.start_search();
  }

  void stop_search() noexcept {
    if (!is_searching_) return;
    is_searching_ = false;
    if (pool_.idle.stop_search().needs_wake() && pool_.queue_has_work("RelayCheckQueue")) {
      pool_.wake_one();
    }
  }

  /// Retires or parks. Shutdown and the setters make their change and then take the lock to wake
  /// the sleepers, so what is read here either is current or is followed by a wake-up.
  [[gnu::noinline]] Next rest() noexcept {
    pool_.queue.trim(cursor_);
    Lock lock(pool_.mutex);
    const Limits limits = pool_.load_limits();
    for (;;) {
      const CtlWord word = pool_.lifecycle.load("RestReadWord");
      if (!should_retire(word, limits)) return park(lock, word, limits);
      if (pool_.lifecycle.try_retire(word)) return after_retiring(lock, word.minus_permit());
    }
  }

  [[nodiscard]] bool should_retire(CtlWord word, Limits limits) noexcept {
    if (word.at_least(RunState::stop) || word.count() > limits.max) return true;
    if (!word.is_running()) return !pool_.queue_has_work("RestCheckQueue");
    return has_timed_out_ && limits.may_time_out(word);
  }

  Next after_retiring(Lock& lock, CtlWord word) noexcept {
    // A submitter may have counted on the permit. Taking it back cannot fail as a new thread can.
    const std::uint32_t bound = pool_.shortage_bound(word);
    if (bound != 0 && pool_.reserve_if_queued(bound)) {
      idle_since_ = never;
      has_timed_out_ = false;
      return Next::look_again;
    }
    if constexpr (Queue::has_delays) {
      // Only timers make a worker sleep through SHUTDOWN, and the last of them has gone.
      if (!word.is_running()) pool_.idle.wake_all(lock);
    }
    return Next::leave;
  }

  Next park(Lock& lock, CtlWord word, Limits limits) noexcept {
    pool_.idle.park(lock, self_, is_searching_);
    const std::optional<TimePoint> due = pool_.queue.next_due();
    Sync::step("ParkCheckQueue", due.has_value());
    is_searching_ = true;  // as every sleeper is once it wakes, unless it is handed a task
    const TimePoint now = Sync::now();
    if (due ? *due <= now : !word.is_running()) {
      pool_.idle.unpark(lock, self_, "Unpark");
      return Next::look_again;
    }
    pool_.maybe_idle.notify();
    if (pool_.hands_off) pool_.announce_room();

    idle_since_ = std::min(idle_since_, now);
    const bool is_needed_for_timers = due && word.count() == 1;
    const bool may_expire = word.is_running() && limits.may_time_out(word) && !is_needed_for_timers;
    const TimePoint expiry =
        may_expire ? deadline_after(idle_since_, pool_.keep_alive.read()) : never;
    const TimePoint alarm = due && pool_.idle.watch(lock, self_, *due) ? *due : never;

    const Signal signal = sleep(lock, std::min(expiry, alarm));
    has_timed_out_ = signal == Signal::none && expiry < alarm;
    if (signal == Signal::none) {
      pool_.idle.unpark(lock, self_, "TimeOut");
      return Next::look_again;
    }
    is_searching_ = signal == Signal::look;
    Sync::step("Woken", !is_searching_);
    return is_searching_ ? Next::look_again : Next::open_mailbox;
  }

  /// Returns Signal::none, with the lock held, if the deadline came first.
  Signal sleep(Lock& lock, TimePoint deadline) noexcept {
    if (spins_ && pool_.hands_off && Sync::spin_rounds() != 0) {
      lock.unlock();
      pool_.idle.has_spinner.set(1);
      for (unsigned round = 0; round < Sync::spin_rounds(); ++round) {
        if (const Signal signal = self_.signal.load(); signal != Signal::none) return signal;
        Sync::pause(round);
      }
      pool_.idle.has_spinner.set(0);
      lock.lock();
    }
    const Signal signal = await_signal(lock, deadline);
    spins_ = Sync::now() - idle_since_ < long_sleep;
    return signal;
  }

  Signal await_signal(Lock& lock, TimePoint deadline) noexcept {
    for (bool in_time = true;; in_time = self_.wakeup.wait_until(lock, deadline)) {
      const Signal signal = self_.signal.load();
      if (signal != Signal::none || !in_time) return signal;
    }
  }

  /// "name-7". Linux keeps 15 bytes, so the name gives way to the number.
  void name_thread() const noexcept {
    if (pool_.settings.name.empty()) return;
    constexpr std::size_t longest = 15;
    char suffix[12];
    const auto digits = static_cast<std::size_t>(
        std::snprintf(suffix, sizeof suffix, "-%u", static_cast<unsigned>(self_.number)));
    char name[longest + 1] = {};
    std::copy_n(suffix, digits, name + pool_.settings.name.copy(name, longest - digits));
    Sync::Thread::name_self(name);
  }

  Pool<Sync, Queue>& pool_;
  Worker<Sync>& self_;
  TaskRunner<Sync> runner_;
  typename Queue::Cursor cursor_;
  TimePoint idle_since_ = never;
  bool is_searching_ = false;
  bool is_streaming_ = false;  // the last task was found without a search
  bool has_timed_out_ = false;
  bool spins_ = true;
};

}  // namespace ctlpool::detail
