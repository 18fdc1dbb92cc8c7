// SPDX-License-Identifier: MIT
// One pool's life. Producers offer tasks while its owner resizes it, lets workers expire, makes
// thread starts fail and at last shuts it down under them. Then every fate is audited.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctlpool/ctlpool.hpp>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "dice.hpp"
#include "ledger.hpp"
#include "producer.hpp"

namespace stress {

/// Relaxed, so that it gives ThreadSanitizer no ordering that the pool does not.
class Tally {
 public:
  void add(std::uint64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

struct Report {
  Totals tasks;
  std::uint64_t resizes = 0;
  std::uint64_t threads = 0;
  std::uint64_t most_threads = 0;  // at one time
  std::uint64_t failed_starts = 0;
  std::uint64_t abandoned = 0;  // accepted, and then cancelled for want of a thread
};

template <class Pool>
class Round {
 public:
  Round(ctlpool::Queue queue, std::span<Entry> entries, Dice dice)
      : entries_(entries), dice_(dice), options_(random_options(queue)) {}

  Report play() {
    if constexpr (has_timers) {
      pool_.emplace(options_, ctlpool::AfterShutdown{.keep_one_shots = false});
    } else {
      pool_.emplace(options_);
    }
    const std::size_t producer_count = 1 + dice_.below(3);
    const std::size_t share = entries_.size() / producer_count;
    std::deque<Producer> producers;
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < producer_count; ++i) {
      Producer& producer =
          producers.emplace_back(entries_.subspan(i * share, share), dice_.split());
      threads.emplace_back([this, &producer] { produce(producer); });
    }
    const std::size_t shutdown_at = share * producer_count * (70 + dice_.below(31)) / 100;
    while (progress_.get() < shutdown_at) meddle();
    shut_down();
    threads.clear();

    // Futures outlive their pool, so these calls may race its destructor.
    for (Producer& producer : producers) threads.emplace_back([&] { producer.cancel_some(); });
    expect(pool_->await_termination(60s), "Terminates");
    expect(thread_exits_.get() == thread_starts_.get(), "Joined: every worker has ended");
    expect(terminations_ == 1, "Terminates: the hook runs once");
    const ctlpool::Stats stats = pool_->stats();
    pool_.reset();
    threads.clear();
    for (const Producer& producer : producers) producer.audit_futures();
    return audit(stats);
  }

 private:
  static constexpr bool has_timers = std::is_same_v<Pool, ctlpool::ScheduledPool>;

  ctlpool::Duration random_keep_alive() { return dice_.pick<ctlpool::Duration>({1ns, 100us, 1h}); }

  ctlpool::Options random_options(ctlpool::Queue queue) {
    using ctlpool::Rejection;
    ctlpool::Options options;
    options.core_size = dice_.below(3);
    options.max_size = 2 + dice_.below(3);
    options.keep_alive = random_keep_alive();
    options.queue = queue;
    options.growth = dice_.pick({ctlpool::Growth::queue_first, ctlpool::Growth::threads_first});
    options.rejection = dice_.pick({Rejection::abort, Rejection::caller_runs, Rejection::discard,
                                    Rejection::discard_oldest, Rejection::block});
    options.measure_time = dice_.one_in(8);
    options.on_error = [this](const std::exception_ptr& error) { on_error(error); };
    options.on_terminated = [this] { ++terminations_; };
    options.on_thread_exit = [this] { thread_exits_.add(); };
    options.on_thread_start = [this] {
      is_worker = true;
      thread_starts_.add();
    };
    if (dice_.one_in(4)) return options;
    options.thread_factory = [this](std::function<void()> body) {
      if (starts_fail_.load(std::memory_order_relaxed)) throw Planned();
      return std::thread(std::move(body));
    };
    return options;
  }

  void on_error(const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const Planned&) {
    } catch (const ctlpool::CancelledError& cancelled) {
      expect(cancelled.reason() == ctlpool::CancelReason::no_thread, "only no_thread is reported");
      abandoned_.add();
    } catch (...) {
      expect(false, "on_error sees only planned errors");
    }
  }

  void produce(Producer& producer) {
    while (producer.left() != 0 && pool_->state() == ctlpool::RunState::running) {
      const std::size_t before = producer.left();
      for (int i = 0; i < 32 && producer.left() != 0; ++i) producer.offer_next(*pool_);
      progress_.add(before - producer.left());
    }
  }

  void meddle() {
    const Doing doing(Fate::pushed_out);
    const std::size_t roll = dice_.below(10);
    starts_fail_.store(dice_.one_in(5), std::memory_order_relaxed);
    if (roll < 4) {
      const std::size_t max = 1 + dice_.below(6);
      pool_->resize(dice_.below(max + 1), max);
      ++resizes_;
    }
    if (roll == 4) pool_->set_keep_alive(random_keep_alive());
    if (roll == 5) pool_->allow_core_timeout(dice_.one_in(2));
    if (roll == 6) pool_->prestart_all_core_threads();
    if (roll == 7) pool_->wait_idle(100us);
    if constexpr (!has_timers) {
      if (roll >= 8) pool_->purge();
    }
    const ctlpool::Stats stats = pool_->stats();
    expect(stats.core_size <= stats.max_size && stats.pool_size <= 6, "WithinMax");
    const std::uint64_t started = thread_starts_.get();
    most_threads_ = std::max(most_threads_, started - std::min(started, thread_exits_.get()));
    std::this_thread::sleep_for(std::chrono::microseconds(dice_.below(300)));  // only its pace
  }

  void shut_down() {
    const Doing doing(Fate::shut_out);
    const std::size_t way = dice_.below(4);
    std::jthread rival;
    if (way != 0) {
      rival = std::jthread([this] {
        const Doing also_doing(Fate::shut_out);
        pool_->shutdown();
      });
    }
    if (way > 1) return;
    for (ctlpool::Task& task : pool_->shutdown_now()) {
      ++handed_back_;
      try {
        if (dice_.one_in(2)) task();
      } catch (const Planned&) {
      }
    }
  }

  Report audit(const ctlpool::Stats& stats) {
    Totals totals;
    for (Entry& entry : entries_) totals.audit(std::exchange(entry, {}));
    expect(stats.active == 0 && stats.queued == 0 && stats.pool_size == 0, "nothing is left");
    expect(
        stats.submitted == stats.completed + stats.cancelled + stats.discarded + stats.handed_back,
        "stats: each accepted task has one fate");
    expect(stats.completed == totals.runs_on_workers, "stats: completed is what ran on workers");
    expect(stats.handed_back == handed_back_, "stats: handed_back is what shutdown_now returned");
    // A task that is handed back can still be cancelled, so only the sum is known.
    expect(stats.cancelled + stats.handed_back ==
               totals[Fate::cancelled] + totals[Fate::shut_out] + abandoned_.get(),
           "Drains: every task that was cancelled or handed back has a cause");
    const std::uint64_t unaccepted = totals.offered + totals.periodic_runs - stats.submitted;
    if (options_.rejection == ctlpool::Rejection::discard_oldest) {
      expect(unaccepted <= stats.rejected, "stats: each task that was not accepted was rejected");
    } else {
      expect(unaccepted == stats.rejected && stats.discarded == 0, "stats: rejected is exact");
    }
    return {totals,          resizes_, thread_starts_.get(), most_threads_, stats.failed_starts,
            abandoned_.get()};
  }

  const std::span<Entry> entries_;
  Dice dice_;
  const ctlpool::Options options_;
  std::atomic<bool> starts_fail_{false};
  Tally progress_, thread_starts_, thread_exits_, abandoned_;
  std::uint64_t resizes_ = 0;
  std::uint64_t most_threads_ = 0;
  std::uint64_t handed_back_ = 0;
  int terminations_ = 0;
  std::optional<Pool> pool_;
};

}  // namespace stress
