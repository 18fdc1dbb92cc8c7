// SPDX-License-Identifier: MIT
// A thread that offers tasks in every way there is, and cancels or awaits their futures.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <ctlpool/ctlpool.hpp>
#include <span>
#include <stop_token>
#include <thread>
#include <utility>

#include "dice.hpp"
#include "ledger.hpp"

namespace stress {

using namespace std::chrono_literals;

/// What a task that fails on purpose throws.
struct Planned {};

class Producer {
 public:
  Producer(std::span<Entry> entries, Dice dice) : entries_(entries), dice_(dice) {}

  [[nodiscard]] std::size_t left() const { return entries_.size(); }

  template <class Pool>
  void offer_next(Pool& pool) {
    Entry& entry = take_entry();
    // Giving way after a refusal keeps a round from being nothing but refusals.
    if (!offering(entry, [&] { return offer(pool, entry); })) std::this_thread::yield();
    settle(std::exchange(displaced_, {}));
  }

  /// It may race the pool's shutdown and destruction.
  void cancel_some() {
    for (const Watch& watch : watches_) {
      if (watch.future.valid() && dice_.one_in(2)) cancel(watch.future);
    }
    for (const ctlpool::Future<void>& future : periodic_) {
      if (future.valid() && dice_.one_in(2)) cancel(future);
    }
  }

  /// Once the pool is gone.
  void audit_futures() const {
    for (const Watch& watch : watches_) {
      if (!watch.future.valid()) continue;
      expect(watch.future.is_done(), "FuturesResolve: no future is pending after the pool's end");
      check_outcome(watch);
    }
    for (const ctlpool::Future<void>& future : periodic_) {
      expect(!future.valid() || future.is_cancelled(), "FuturesResolve: periodic tasks end");
    }
  }

 private:
  struct Watch {
    ctlpool::Future<const Entry*> future;
    const Entry* entry = nullptr;
    bool is_far_off = false;
  };

  Entry& take_entry() {
    Entry& entry = entries_.front();
    entries_ = entries_.subspan(1);
    return entry;
  }

  /// Whether the task outlived `call`, which returns false or throws to report a refusal.
  template <class Call>
  static bool offering(Entry& entry, Call call) {
    const Doing doing(Fate::pushed_out, &entry);
    try {
      if (!call()) entry.was_refused = true;
    } catch (const ctlpool::RejectedError&) {
      entry.was_refused = true;
    } catch (const Planned&) {  // out of a task that the caller ran
    }
    return !doing.has_offer_ended();
  }

  bool offer(ctlpool::ThreadPool& pool, Entry& entry) {
    const std::size_t roll = dice_.below(1000);
    const ctlpool::Priority priority{static_cast<int>(roll % 3)};
    Ticket ticket(entry);
    if (roll < 150) return static_cast<bool>(pool.try_execute(priority, std::move(ticket)));
    if (roll < 160) return static_cast<bool>(pool.try_execute_for(50us, std::move(ticket)));
    if (roll < 260) return watch({pool.submit(priority, std::move(ticket)), &entry});
    if (roll < 270) return watch({pool.submit_for(50us, std::move(ticket)), &entry});
    if (roll < 280) return watch({pool.submit(stoppable(std::move(ticket))), &entry});
    if (roll < 281) {
      pool.execute([run = std::move(ticket)] {
        run();
        throw Planned();
      });
    } else if (roll < 285 && left() != 0) {
      pool.execute([run = std::move(ticket), &pool, child = &take_entry()] {
        run();
        if (is_worker) await_child(pool, *child);
      });
    } else if (roll < 300) {
      pool.execute([run = std::move(ticket), too_large = std::array<char, 64>()] {
        if (too_large.back() == 0) run();
      });
    } else {
      pool.execute(priority, std::move(ticket));
    }
    return true;
  }

  bool offer(ctlpool::ScheduledPool& pool, Entry& entry) {
    const std::size_t roll = dice_.below(100);
    const std::chrono::microseconds soon(dice_.below(300));
    entry.is_periodic = roll < 2;
    Ticket ticket(entry);
    if (entry.is_periodic) {
      ctlpool::Future<void> future =
          roll == 0 ? pool.schedule_with_fixed_delay(soon, 50us, std::move(ticket))
                    : pool.schedule_at_fixed_rate(soon, 100us, std::move(ticket),
                                                  {.missed = ctlpool::Missed::skip});
      std::swap(future, periodic_[dice_.below(periodic_.size())]);
      if (future.valid()) {
        expect(future.delay() <= 300us, "a periodic task is due within its period");
        cancel(future);
      }
      return true;
    }
    if (roll < 10) return watch({pool.schedule(1h, std::move(ticket)), &entry, true});
    if (roll < 20) return watch({pool.schedule(soon, stoppable(std::move(ticket))), &entry});
    if (roll < 70) return watch({pool.schedule(soon, std::move(ticket)), &entry});
    pool.execute(std::move(ticket));
    return true;
  }

  struct Stoppable {
    Ticket ticket;
    const Entry* operator()(const std::stop_token& token) const {
      if (!token.stop_requested()) std::this_thread::yield();
      return ticket();
    }
  };
  static Stoppable stoppable(Ticket ticket) { return {std::move(ticket)}; }

  static void await_child(ctlpool::ThreadPool& pool, Entry& child) {
    Watch watch{{}, &child};
    offering(child, [&] {
      watch.future = pool.submit_for(0s, Ticket(child));
      return true;
    });
    if (watch.future.valid()) check_outcome(watch);
  }

  bool watch(Watch newest) {
    displaced_ = std::exchange(watches_[dice_.below(watches_.size())], std::move(newest));
    return true;
  }

  void settle(const Watch& watch) {
    if (!watch.future.valid()) return;
    if (watch.is_far_off || dice_.one_in(3)) {
      if (cancel(watch.future)) check_outcome(watch);
    } else if (watch.future.is_done() || dice_.one_in(64)) {
      check_outcome(watch);
    }
  }

  template <class T>
  static bool cancel(const ctlpool::Future<T>& future) {
    const Doing doing(Fate::cancelled);
    return future.cancel();
  }

  static void check_outcome(const Watch& watch) {
    try {
      expect(watch.future.get() == watch.entry && watch.entry->runs == 1, "a value is its task's");
    } catch (const ctlpool::CancelledError&) {
      expect(watch.entry->runs == 0, "OneFate: a cancelled task has not run");
    }
    expect(watch.entry->endings == 1, "a task's capture is gone when its future is done");
  }

  std::span<Entry> entries_;
  Dice dice_;
  std::array<Watch, 32> watches_;
  Watch displaced_;
  std::array<ctlpool::Future<void>, 2> periodic_;
};

}  // namespace stress
