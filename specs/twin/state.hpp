// SPDX-License-Identifier: MIT
// The constants and variables of the pool protocol: PoolState.tla in C++.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "word.hpp"

namespace ctlpool::spec {

using Small = std::uint8_t;  ///< A size, a task or a thread. Tasks count from 1.

inline constexpr Small unbounded = 255;
inline constexpr std::size_t most_tasks = 23;
inline constexpr std::size_t most_threads = 16;

/// A sequence whose unused places are zero, so that equal sequences are equal bytes.
template <class T, std::size_t Capacity>
class Sequence {
 public:
  [[nodiscard]] Small size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return items_.data() + size_; }
  [[nodiscard]] const T& back() const { return items_.at(size_ - 1U); }
  const T& operator[](std::size_t index) const { return items_[index]; }
  T& operator[](std::size_t index) { return items_[index]; }

  void push_back(const T& item) {
    if (size_ == Capacity) throw std::length_error("more threads or tasks than the spec can hold");
    items_[size_++] = item;
  }
  void pop_back() { items_.at(--size_) = T(); }
  void clear() {
    while (!empty()) pop_back();
  }
  void remove(T item) {
    if (std::remove(items_.data(), items_.data() + size_, item) != end()) pop_back();
  }

 private:
  std::array<T, Capacity> items_{};
  Small size_ = 0;
};

struct Ctl {
  Phase state = Phase::running;
  Small count = 0;

  friend bool operator==(Ctl, Ctl) = default;
  [[nodiscard]] Word word() const { return {state, count}; }
  [[nodiscard]] bool is_running() const { return state == Phase::running; }
};

struct Limits {
  Small core = 0;
  Small max = 1;
  bool core_timeout = false;

  /// As a step event reports them.
  [[nodiscard]] std::uint64_t bits() const {
    return core + (std::uint64_t{max} << 32U) + (std::uint64_t{core_timeout} << 63U);
  }
  static Limits from_bits(std::uint64_t bits) {
    return {static_cast<Small>(bits), static_cast<Small>(bits >> 32U), bits >> 63U != 0};
  }
  [[nodiscard]] Small core_or_one() const { return std::max<Small>(core, 1); }
};

struct Constants {
  Small clients = 1;  ///< Threads that call the pool. Workers are numbered after them.
  Limits limits;      ///< At the start.
  Small capacity = unbounded;
  bool threads_first = false;
  bool timeouts = true;  ///< Whether keep-alive may pass.
  Small start_failures = unbounded;
  bool jdk_rule = false;  ///< After a failed start, do not look at the queue.
  Small tasks_each = 1;   ///< One submitter's tasks are numbered in a row, this many of them.
  bool resizes = true;    ///< Whether the limits may change.
  // Where nobody ever waits, the steps that look for a waiter change nothing, and are left out.
  bool may_block = false;
  bool offers_slots = false;  ///< The same, for a task that leaves the queue.
  bool waits_idle = false;

  [[nodiscard]] bool hands_off() const { return threads_first || capacity == 0; }
  [[nodiscard]] bool keeps_order() const { return limits.max == 1 && !resizes; }
};

/// Where a thread is. Most places allow one action, and are named after it.
// clang-format off
enum class At : Small {
  nothing,
  // admission.hpp
  admit_read_limits, admit_check_queue, admit_read_idle, claim_sleeper, offer, submit_read_idle,
  submit_read_word, failed_read_word, refuse_read_word, refuse,
  // permits.hpp
  short_read_limits, short_check_queue, reserve_read, reserve_check_queue, reserve_cas,
  start_thread, give_back, abandon_read_word, terminate_read, terminate_check_queue, tidy_cas,
  terminate,
  // worker.hpp
  worker_begin, worker_read_word, worker_read_limits, poll, search_or_rest, start_search,
  stop_search, relay_check_queue, wake_one, task_done, rest_read_word, rest_check_queue, retire_cas,
  park, park_check_queue, unpark, sleep, timed_sleep, worker_end,
  // control.hpp
  advance_cas, close_queue, wake_all, evict, wake_or_count, resize_count_queue, resize_read_word,
  // room.hpp
  room_try, room_wait, room_out, room_leave, room_offer, room_ticket, room_offer_all, room_wake_all,
  // idle.hpp
  idle_check_queue, idle_read_word, idle_wait, idle_again, notify, notify_all,
};
// clang-format on

/// Why a thread wants a permit, advances the state, evicts a task or makes an attempt.
enum class Why : Small {
  none,
  task,
  prestart,
  queue,
  stay,
  shutdown,
  stop,
  abandon,
  room,
  full,
  late
};

/// A step still to be taken, with the local variables that it will need.
struct Todo {
  At at = At::nothing;
  Why why = Why::none;
  bool locked = false;  ///< The thread holds the pool's mutex until it has taken this step.
  Ctl seen{};
  Small bound = 0;
  Small task = 0;
  Small rounds = 0;  ///< How many more workers a resize may start.
};

/// History: what has stood in the way of a call.
enum class Met : Small { nothing, full, failure };

struct Thread {
  Sequence<Todo, 9> plan;  ///< The next step is at the back.
  Small calls = 0;         ///< Begun so far.
  Small permits = 0;
  bool searching = false;
  bool timed_out = false;
  Met met = Met::nothing;
  std::array<Small, 2> padding{};  // to whole words, which the explorer leaves out when zero

  [[nodiscard]] Todo now() const { return plan.empty() ? Todo() : plan.back(); }
};

enum class Fate : Small { unborn, pending, ran, refused, discarded, cancelled, handed_back };

using Clients = std::array<bool, most_threads>;

struct Room {
  Clients waiters{};
  Small tickets = 0;

  [[nodiscard]] Small waiting() const {
    return static_cast<Small>(std::count(waiters.begin(), waiters.end(), true));
  }
  [[nodiscard]] bool is_wanted() const { return waiting() > tickets; }
  /// It has a ticket, or RoomWakeAll has put it out.
  [[nodiscard]] bool may_wake(Small thread) const { return !waiters[thread] || tickets > 0; }
};

struct Idle {
  Clients waiters{};
  bool wanted = false;
  bool was_idle = false;  ///< History: at the last IdleCheckQueue.
  bool misled = false;    ///< History: wait_idle has returned true although it was not.
};

struct State {
  Ctl ctl;
  Limits limits;
  bool closed = false;
  Small hooks = 0;
  bool awaited = false;
  Sequence<Small, most_tasks> queue;
  std::array<Fate, most_tasks + 1> fate{};
  Sequence<Small, most_threads - 1> sleepers;  ///< The newest is at the back.
  Sequence<Thread, most_threads> threads;
  Small failures = 0;
  Room room;
  Idle idle;
  std::array<Small, 2> padding{};

  [[nodiscard]] bool is_asleep(Small thread) const {
    return std::find(sleepers.begin(), sleepers.end(), thread) != sleepers.end();
  }

  template <class Predicate>
  [[nodiscard]] bool is_planned(Predicate matches) const {
    return std::any_of(threads.begin(), threads.end(), [&](const Thread& thread) {
      return std::any_of(thread.plan.begin(), thread.plan.end(), matches);
    });
  }
  [[nodiscard]] bool has_busy_worker() const {
    return is_planned([](Todo todo) { return todo.at == At::task_done; });
  }
};

}  // namespace ctlpool::spec
