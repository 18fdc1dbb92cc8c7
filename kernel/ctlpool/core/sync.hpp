// SPDX-License-Identifier: MIT
// The seam. Everything that synchronises goes through one template parameter, `Sync`, whose
// contract is here. StdSync, in os/, is the production one; a model checker supplies its own and
// runs the same code.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "os/std_sync.hpp"
#include "thread.hpp"
#include "time.hpp"

namespace ctlpool::detail {

// clang-format off

/// What Lifecycle needs. Atomic, Mutex and Lock are used like their standard namesakes.
template <class Sync>
concept LifecycleSync = requires(typename Sync::Lock& lock, typename Sync::Condition& condition) {
  typename Sync::template Atomic<std::uint32_t>;
  typename Sync::Mutex;

  // False if the deadline passed. May return true for no reason.
  { condition.wait_until(lock, never) } -> std::convertible_to<bool>;
  condition.notify_all();

  // Ends the program unless the condition holds. Each use guards against corruption or a hang.
  Sync::check(true, "message");
  // Tells a checker that the operation just before it was the named spec action. The value is the
  // ctl word after an action on the word, and otherwise the outcome.
  Sync::step("action", std::uint64_t{});
};

/// Optional, and for checkers: a Sync that has these is told which task each step is about.
template <class Sync>
concept NamingSync = requires {
  // A number above 0 that no other of that kind has.
  { Sync::new_name("kind") } -> std::same_as<std::uint64_t>;
  Sync::tell_name("verb", "kind", std::uint64_t{});
};

/// How a thread waits without a condition.
template <class Sync>
concept SpinningSync = requires(unsigned round) {
  // A spin that ends in a sleep has so many rounds. Each has one pause, which keeps the CPU.
  { Sync::spin_rounds() } -> std::convertible_to<unsigned>;
  Sync::pause(round);
  // After a lost CAS: leaves the cache line to the winner for a batch of work.
  Sync::back_off();
  // At the end of a batch: lets the queue's other end do one, if it is waiting for this CPU.
  Sync::give_way();
  // One round of a wait for another thread's next few instructions. It soon gives the CPU away.
  Sync::yield(round);

  // Whether spins have been paying: a worker has a record of its own, and callers this one.
  typename Sync::SpinRecord;
  { Sync::caller_spins().allows_spin() } -> std::same_as<bool>;
  Sync::caller_spins().note(true);
};

/// Threads, and the process that they live in.
template <class Sync>
concept ThreadingSync = requires(typename Sync::Thread& thread, void (*entry)(void*), void* argument) {
  // Each returns 0, or an errno value if `entry` will never be called.
  { thread.start(entry, argument, ThreadSetup()) } -> std::convertible_to<int>;
  { Sync::start_detached(entry, argument) } -> std::convertible_to<int>;
  thread.join();
  Sync::Thread::name_self("name");

  // One pointer that belongs to the calling thread.
  { Sync::thread_slot() } -> std::same_as<void*&>;
  { Sync::stack_position() } -> std::same_as<std::uintptr_t>;
  { Sync::default_stack_size() } -> std::same_as<std::size_t>;
  // The calling thread's. Empty if it is not known.
  { Sync::stack_bounds() } -> std::same_as<StackBounds>;

  typename Sync::Inheritance;  // what a pool's threads get from the thread that made it
  { typename Sync::ForkWatch().has_forked() } -> std::same_as<bool>;
};

/// What the pools need.
template <class Sync>
concept PoolSync = LifecycleSync<Sync> && SpinningSync<Sync> && ThreadingSync<Sync> &&
    requires(typename Sync::template Guarded<int>& data, typename Sync::Condition& condition,
             std::size_t bytes, void* block) {
  // Plain data that threads share. A checker reports two accesses that nothing orders.
  { data.read() } -> std::same_as<const int&>;
  { data.write() } -> std::same_as<int&>;
  condition.notify_one();
  { Sync::now() } -> std::convertible_to<TimePoint>;

  // A queue's memory; null on failure.
  { Sync::allocate_block(bytes) } -> std::same_as<void*>;
  Sync::free_block(block, bytes);
  // A hint that the calling thread will soon write there.
  Sync::prefetch(block);
  // After a burst: has the heap return what is free to the system.
  Sync::trim_heap();

  // A model shrinks these.
  Sync::block_cells;   // tasks in one block
  Sync::spare_blocks;  // emptied blocks that an idle queue keeps
  Sync::few_entries;   // so many that a pass over them counts as constant time
  Sync::cache_line;
};
// clang-format on

}  // namespace ctlpool::detail
