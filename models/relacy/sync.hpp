// SPDX-License-Identifier: MIT
// The seam under the checker: the members of StdSync, each a call into the engine.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "calls.hpp"
#include "scenario.hpp"

namespace ctlpool::model {

template <class T>
class Atomic {
  static constexpr std::size_t bytes = sizeof(T);
  static_assert(std::is_trivially_copyable_v<T> && bytes <= 8,
                "a model's atomic holds a trivially copyable value of at most 8 bytes");
  using Order = std::memory_order;
  static constexpr Order seq_cst = std::memory_order_seq_cst;

 public:
  Atomic(T initial = T(), Site site = {}) noexcept
      : object_(detail::Object::Kind::atomic, site, to_bits(initial)) {}

  [[nodiscard]] T load(Order order = seq_cst, Site site = {}) const noexcept {
    return from_bits(detail::load(object_, order, site));
  }
  void store(T value, Order order = seq_cst, Site site = {}) noexcept {
    detail::store(object_, to_bits(value), order, site);
  }
  T exchange(T value, Order order = seq_cst, Site site = {}) noexcept {
    return update(detail::Update::exchange, to_bits(value), order, site);
  }

  T fetch_add(T value, Order order = seq_cst, Site site = {}) noexcept {
    return update(detail::Update::add, to_operand(value), order, site);
  }
  T fetch_sub(T value, Order order = seq_cst, Site site = {}) noexcept {
    return update(detail::Update::add, 0 - to_operand(value), order, site);
  }
  T fetch_and(T value, Order order = seq_cst, Site site = {}) noexcept {
    return update(detail::Update::bit_and, to_operand(value), order, site);
  }
  T fetch_or(T value, Order order = seq_cst, Site site = {}) noexcept {
    return update(detail::Update::bit_or, to_operand(value), order, site);
  }

  bool compare_exchange_strong(T& expected, T desired, Order success, Order failure,
                               Site site = {}) noexcept {
    return compare(expected, {to_bits(expected), to_bits(desired), success, failure, false}, site);
  }
  bool compare_exchange_weak(T& expected, T desired, Order success, Order failure,
                             Site site = {}) noexcept {
    return compare(expected, {to_bits(expected), to_bits(desired), success, failure, true}, site);
  }
  bool compare_exchange_strong(T& expected, T desired, Order order = seq_cst,
                               Site site = {}) noexcept {
    return compare_exchange_strong(expected, desired, order, load_part(order), site);
  }
  bool compare_exchange_weak(T& expected, T desired, Order order = seq_cst,
                             Site site = {}) noexcept {
    return compare_exchange_weak(expected, desired, order, load_part(order), site);
  }

 private:
  static std::uint64_t to_bits(T value) noexcept {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, bytes);
    return bits;
  }
  static std::uint64_t to_operand(T value) noexcept {
    static_assert(std::is_integral_v<T>, "arithmetic needs an atomic integer");
    return to_bits(value);
  }
  static T from_bits(std::uint64_t bits) noexcept {
    T value;
    std::memcpy(static_cast<void*>(&value), &bits, bytes);
    return value;
  }
  static constexpr Order load_part(Order order) noexcept {
    if (order == std::memory_order_acq_rel) return std::memory_order_acquire;
    return order == std::memory_order_release ? std::memory_order_relaxed : order;
  }

  T update(detail::Update how, std::uint64_t operand, Order order, Site site) noexcept {
    constexpr std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * bytes);
    return from_bits(detail::update(object_, how, operand, mask, order, site));
  }
  bool compare(T& expected, detail::Comparison comparison, Site site) noexcept {
    if (detail::compare_exchange(object_, comparison, site)) return true;
    expected = from_bits(comparison.expected);
    return false;
  }

  detail::Object object_;
};

/// Plain data that threads share. Two accesses that nothing orders fail the execution, if one is a
/// write. Construction and destruction are writes.
template <class T>
class Guarded {
 public:
  Guarded(Site site = {}) : object_(detail::Object::Kind::cell, site) {}
  explicit Guarded(T value, Site site = {})
      : value_(std::move(value)), object_(detail::Object::Kind::cell, site) {}

  [[nodiscard]] const T& read(Site site = {}) const noexcept {
    detail::read(object_, site);
    return value_;
  }
  [[nodiscard]] T& write(Site site = {}) noexcept {
    detail::write(object_, site);
    return value_;
  }

 private:
  T value_{};
  detail::Object object_;
};

class Mutex {
 public:
  Mutex(Site site = {}) noexcept : object_(detail::Object::Kind::mutex, site) {}
  void lock(Site site = {}) noexcept { detail::lock(object_, site); }
  void unlock(Site site = {}) noexcept { detail::unlock(object_, site); }

 private:
  friend class Condition;
  detail::Object object_;
};

/// Like std::unique_lock, which would put its own lines into a counterexample.
class Lock {
 public:
  explicit Lock(Mutex& mutex, Site site = {}) noexcept : mutex_(mutex), site_(site) { lock(site); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (owns_) unlock(site_);
  }

  void lock(Site site = {}) noexcept {
    mutex_.lock(site);
    owns_ = true;
  }
  void unlock(Site site = {}) noexcept {
    mutex_.unlock(site);
    owns_ = false;
  }
  [[nodiscard]] bool owns_lock() const noexcept { return owns_; }

 private:
  friend class Condition;
  Mutex& mutex_;
  Site site_;
  bool owns_ = false;
};

class Condition {
 public:
  Condition(Site site = {}) noexcept : object_(detail::Object::Kind::condition, site) {}

  /// False if `deadline` passed, even after a notification, as with std::condition_variable.
  bool wait_until(Lock& lock, detail::TimePoint deadline, Site site = {}) noexcept {
    return detail::wait(object_, lock.mutex_.object_, deadline, site);
  }
  void notify_one(Site site = {}) noexcept { detail::notify(object_, false, site); }
  void notify_all(Site site = {}) noexcept { detail::notify(object_, true, site); }

 private:
  detail::Object object_;
};

/// Must be joined exactly once if it started.
class Thread {
 public:
  Thread(Site site = {}) noexcept : object_(detail::Object::Kind::thread, site) {}

  [[nodiscard]] int start(void (*entry)(void*), void* argument, Site site = {}) noexcept {
    return detail::start(object_, entry, argument, nullptr, site);
  }

  /// A factory makes real threads, so it is not called. That it could be is checked.
  template <class Setup>
  [[nodiscard]] int start(void (*entry)(void*), void* argument, const Setup& setup,
                          Site site = {}) noexcept {
    expect(!setup.factory || locks_held() == 0,
           "NoUserCodeUnderLock: the thread factory was called under a lock", site);
    return start(entry, argument, site);
  }

  void join(Site site = {}) noexcept { detail::join(object_, site); }
  static void name_self(const char* /*name*/) noexcept {}

 private:
  friend class DetachedThread;
  detail::Object object_;
};

/// A model leaves no thread unjoined, so a scenario whose pool destroys itself has one of these,
/// and it takes the thread that would be detached. Its destructor joins that thread.
class DetachedThread {
 public:
  DetachedThread() noexcept { current_ = this; }
  DetachedThread(const DetachedThread&) = delete;
  DetachedThread& operator=(const DetachedThread&) = delete;
  ~DetachedThread() {
    started_.wait();
    thread_.join();
    current_ = nullptr;
  }

  static int start(void (*entry)(void*), void* argument, Site site) noexcept {
    expect(current_ != nullptr,
           "a pool was destroyed on its own thread, in a scenario that has no DetachedThread",
           site);
    detail::start(current_->thread_.object_, entry, argument, "reaper", site);
    current_->started_.open();
    return 0;
  }

 private:
  static inline DetachedThread* current_ = nullptr;

  Thread thread_;
  Gate started_;
};

struct ModelSync {
  template <class T>
  using Atomic = model::Atomic<T>;
  template <class T>
  using Guarded = model::Guarded<T>;
  using Mutex = model::Mutex;
  using Lock = model::Lock;
  using Condition = model::Condition;
  using Thread = model::Thread;

  [[nodiscard]] static detail::TimePoint now() noexcept { return detail::now(); }
  [[nodiscard]] static void*& thread_slot() noexcept { return detail::thread_slot(); }
  [[nodiscard]] static int start_detached(void (*entry)(void*), void* argument,
                                          Site site = {}) noexcept {
    return DetachedThread::start(entry, argument, site);
  }

  [[nodiscard]] static std::uintptr_t stack_position() noexcept {
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  }
  /// So large that a task nests on a stand-in only in a pool that has a stack_size.
  [[nodiscard]] static std::size_t default_stack_size() noexcept { return std::size_t{8} << 20U; }
  [[nodiscard]] static std::pair<std::uintptr_t, std::size_t> stack_bounds() noexcept { return {}; }

  /// A model's threads inherit nothing, and never fork.
  struct Inheritance {
    struct Starter {};
    struct Loan {
      explicit Loan(const Inheritance& /*lender*/) noexcept {}
    };
    void complete(const Starter& /*starter*/) const noexcept {}
  };
  struct ForkWatch {
    [[nodiscard]] static bool has_forked() noexcept { return false; }
  };

  /// A spin that is skipped is one of no rounds, which models cover.
  struct SpinRecord {
    [[nodiscard]] static bool allows_spin() noexcept { return true; }
    static void note(bool /*has_paid*/) noexcept {}
  };
  [[nodiscard]] static SpinRecord caller_spins() noexcept { return {}; }

  [[nodiscard]] static unsigned spin_rounds() noexcept { return detail::spin_rounds(); }
  static void pause(unsigned /*round*/) noexcept {}
  static void back_off() noexcept {}
  static void give_way() noexcept {}
  /// Blocks until another thread changes something that this one has read since it last yielded.
  static void yield(unsigned /*round*/, Site site = {}) noexcept { detail::yield(site); }

  [[nodiscard]] static void* allocate_block(std::size_t bytes) noexcept {
    return detail::allocate_block(bytes);
  }
  static void free_block(void* block, std::size_t /*bytes*/) noexcept { ::operator delete(block); }
  static void prefetch(const void* /*address*/) noexcept {}
  static void trim_heap() noexcept {}

  static constexpr std::size_t block_cells = 2;
  static constexpr std::size_t spare_blocks = 1;
  static constexpr std::size_t few_entries = 2;
  static constexpr std::size_t cache_line = 16;

  static void check(bool holds, const char* message, Site site = {}) noexcept {
    expect(holds, message, site);
  }
  static void step(const char* action, std::uint64_t value = 0, Site site = {}) noexcept {
    detail::step(action, value, site);
  }
  [[nodiscard]] static std::uint64_t new_name(const char* kind) noexcept {
    return detail::new_name(kind);
  }
  static void tell_name(const char* verb, const char* kind, std::uint64_t number) noexcept {
    detail::tell_name(verb, kind, number);
  }
};

}  // namespace ctlpool::model
