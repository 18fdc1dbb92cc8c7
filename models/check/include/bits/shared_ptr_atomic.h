// SPDX-License-Identifier: MIT
// libstdc++ keeps the lock of an atomic<shared_ptr> in a pointer's low bit, and load() gives it up
// with a relaxed order. Taken at its word, that makes every use of the class a data race.
#pragma once

#include <bits/atomic_base.h>

#define memory_order_relaxed memory_order_seq_cst
#include_next <bits/shared_ptr_atomic.h>
#undef memory_order_relaxed
