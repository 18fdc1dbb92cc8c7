// SPDX-License-Identifier: MIT
// The C++20 memory model, for the executions in which each store takes effect as it runs and only
// loads look back. The graph search has the rest.
#pragma once

#include <cstddef>

#include "../channel.hpp"

namespace ctlpool::check {

using graph::Bits;
using graph::Update;

/// Numbered as the compilers number them.
enum class Order : unsigned char { relaxed, consume, acquire, release, acq_rel, seq_cst };

constexpr bool acquires(Order order) { return order != Order::relaxed && order != Order::release; }
constexpr bool releases(Order order) { return order >= Order::release; }

struct AtomicCell {
  const volatile void* memory;
  std::size_t size;
};

[[nodiscard]] Bits read_memory(AtomicCell cell);
void write_memory(AtomicCell cell, Bits value);
void record_value(Event::Role role, const char* action, AtomicCell cell, Bits value);

struct Comparison {
  Bits expected;
  Bits desired;
  Order success;
  Order failure;
  bool weak;
};

// Outside an execution these act on memory at once.
Bits atomic_load(AtomicCell cell, Order order, void* pc);
void atomic_store(AtomicCell cell, Bits value, Order order, void* pc);
/// Returns the old value.
Bits atomic_update(AtomicCell cell, Update how, Bits operand, Order order, void* pc);
/// On failure it leaves what it found in `expected`.
bool atomic_compare_exchange(AtomicCell cell, Comparison& comparison, void* pc);
void atomic_fence(Order order, void* pc);
/// Any operation on an atomic too large for Bits, which real machines put under a lock. Unless it
/// differs from `expected`, it becomes `desired`; `old` gets what it was. Each may be null.
bool swap_large_atomic(std::size_t size, void* memory, const void* desired, void* old,
                       const void* expected, void* pc);

/// A step, just before code that is not instrumented makes this access itself.
enum class Unseen : unsigned char { load, store, update };
void before_unseen(AtomicCell cell, Unseen how);
/// A seq_cst fence, for a caller that has entered the runtime.
void full_fence();

/// The kernel's read of a futex word: never stale, and no step of its own.
Bits load_newest(AtomicCell cell);
/// A release store that no load can miss, and no step of its own.
void publish(AtomicCell cell, Bits value);

}  // namespace ctlpool::check
