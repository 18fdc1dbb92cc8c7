// SPDX-License-Identifier: MIT
// Atomics in the graph search, which says which store each load reads and where each store goes.
#pragma once

#include "atomics.hpp"
#include "cause.hpp"

namespace ctlpool::check {

Bits graph_load(AtomicCell cell, Order order);
void graph_store(AtomicCell cell, Bits value, Order order);
Bits graph_update(AtomicCell cell, Update how, Bits operand, Order order);
bool graph_compare_exchange(AtomicCell cell, Comparison& comparison);
/// The kernel's read of a futex word, which is no round of a spin.
Bits graph_load_futex(AtomicCell cell);

/// The latest time to which any thread has been held up. It is a location, so that only a thread
/// that is held up conflicts with the others' readings.
[[nodiscard]] Nanoseconds graph_read_clock();
void graph_advance_clock(Nanoseconds time);

}  // namespace ctlpool::check
