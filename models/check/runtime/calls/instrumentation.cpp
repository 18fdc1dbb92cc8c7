// SPDX-License-Identifier: MIT
// What code compiled with -fsanitize=thread calls.
#include <cmath>
#include <cstdint>
#include <cstring>

#include "../execution/atomics.hpp"
#include "../execution/scheduler.hpp"
#include "../execution/shadow.hpp"
#include "../execution/trace.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

void plain(const void* memory, std::size_t size, Touch touch, void* pc) {
  if (const Entry entry{pc}) access(memory, size, touch);
}

/// The higher bits are hints for lock elision.
Order order_of(int order) { return static_cast<Order>(order & 7); }

template <class T>
bool compare_exchange(volatile T* at, T* expected, Comparison comparison, void* pc) {
  if (atomic_compare_exchange({at, sizeof(T)}, comparison, pc)) return true;
  *expected = static_cast<T>(comparison.expected);
  return false;
}

Bits bits_at(const void* memory, std::size_t size) {
  Bits bits = 0;
  std::memcpy(&bits, memory, size);
  return bits;
}

/// Applies an operation on T to the bits of two of them.
template <class T, T (*Operation)(T, T)>
Bits on_bits(Bits old, Bits operand) {
  std::array<T, 2> values{};
  std::memcpy(&values[0], &old, sizeof(T));
  std::memcpy(&values[1], &operand, sizeof(T));
  const T result = Operation(values[0], values[1]);
  return bits_at(&result, sizeof result);
}

}  // namespace

REPLACE(void, __tsan_func_entry, void* caller) {
  const Entry entry(CALLER);
  if (entry) {
    const auto* const record = static_cast<const Address*>(__builtin_frame_address(0));
    self->calls.enter(address_of(caller), self->pc, address_of(__builtin_dwarf_cfa()), record[0]);
  } else if (self == nullptr && channel != nullptr) {
    give_up("the program's code runs on a thread that pthread_create did not start");
  }
}
REPLACE(void, __tsan_func_exit, void) {
  const Entry entry(CALLER);
  if (!entry) return;
  if (self->last_write != 0) digest_last_write();
  self->calls.leave();
}

#define PLAIN_ACCESSES(prefix, size)                                                           \
  REPLACE(void, prefix##read_write##size, void* at) { plain(at, size, Touch::write, CALLER); } \
  REPLACE(void, prefix##read##size, void* at) { plain(at, size, Touch::read, CALLER); }        \
  REPLACE(void, prefix##write##size, void* at) { plain(at, size, Touch::write, CALLER); }
PLAIN_ACCESSES(__tsan_, 1)
PLAIN_ACCESSES(__tsan_, 2)
PLAIN_ACCESSES(__tsan_, 4)
PLAIN_ACCESSES(__tsan_, 8)
PLAIN_ACCESSES(__tsan_, 16)
PLAIN_ACCESSES(__tsan_unaligned_, 2)
PLAIN_ACCESSES(__tsan_unaligned_, 4)
PLAIN_ACCESSES(__tsan_unaligned_, 8)
PLAIN_ACCESSES(__tsan_unaligned_, 16)

REPLACE(void, __tsan_read_range, void* at, std::size_t size) {
  plain(at, size, Touch::read, CALLER);
}
REPLACE(void, __tsan_write_range, void* at, std::size_t size) {
  plain(at, size, Touch::write, CALLER);
}
REPLACE(void, __tsan_vptr_read, void** at) { plain(at, sizeof(void*), Touch::read, CALLER); }
// A destructor stores the pointer that is there already, and that disturbs no virtual call.
REPLACE(void, __tsan_vptr_update, void** at, void* table) {
  plain(at, sizeof(void*), *at != table ? Touch::write : Touch::read, CALLER);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define ATOMIC_UPDATE(name, T, result)                                                            \
  static T result_of_##name([[maybe_unused]] T old, T operand) { return static_cast<T>(result); } \
  REPLACE(T, name, volatile T* at, T operand, int order) {                                        \
    const Bits old = atomic_update({at, sizeof(T)}, on_bits<T, result_of_##name>,                 \
                                   bits_at(&operand, sizeof(T)), order_of(order), CALLER);        \
    std::memcpy(&operand, &old, sizeof(T));                                                       \
    return operand;                                                                               \
  }
#define ATOMIC_COMPARE(name, T, weak)                                                            \
  REPLACE(int, name, volatile T* at, T* expected, T desired, int success, int failure) {         \
    return compare_exchange(                                                                     \
        at, expected, {*expected, desired, order_of(success), order_of(failure), weak}, CALLER); \
  }
#define ATOMIC_LOAD_AND_STORE(load, store, T)                                     \
  REPLACE(T, load, const volatile T* at, int order) {                             \
    return static_cast<T>(atomic_load({at, sizeof(T)}, order_of(order), CALLER)); \
  }                                                                               \
  REPLACE(void, store, volatile T* at, T value, int order) {                      \
    atomic_store({at, sizeof(T)}, value, order_of(order), CALLER);                \
  }
#define ATOMICS(prefix, T)                                                                    \
  ATOMIC_LOAD_AND_STORE(prefix##load, prefix##store, T)                                       \
  REPLACE(T, prefix##compare_exchange_val, volatile T* at, T seen, T desired, int success,    \
          int failure) {                                                                      \
    compare_exchange(at, &seen, {seen, desired, order_of(success), order_of(failure), false}, \
                     CALLER);                                                                 \
    return seen;                                                                              \
  }                                                                                           \
  ATOMIC_COMPARE(prefix##compare_exchange_strong, T, false)                                   \
  ATOMIC_COMPARE(prefix##compare_exchange_weak, T, true)                                      \
  ATOMIC_UPDATE(prefix##exchange, T, operand)                                                 \
  ATOMIC_UPDATE(prefix##fetch_add, T, old + operand)                                          \
  ATOMIC_UPDATE(prefix##fetch_sub, T, old - operand)                                          \
  ATOMIC_UPDATE(prefix##fetch_and, T, (old & operand))                                        \
  ATOMIC_UPDATE(prefix##fetch_or, T, old | operand)                                           \
  ATOMIC_UPDATE(prefix##fetch_xor, T, old ^ operand)                                          \
  ATOMIC_UPDATE(prefix##fetch_nand, T, ~(old & operand))
// NOLINTEND(bugprone-macro-parentheses)
ATOMICS(__tsan_atomic8_, std::uint8_t)
ATOMICS(__tsan_atomic16_, std::uint16_t)
ATOMICS(__tsan_atomic32_, std::uint32_t)
ATOMICS(__tsan_atomic64_, std::uint64_t)
ATOMICS(__tsan_atomic128_, Bits)

REPLACE(void, __tsan_atomic_thread_fence, int order) { atomic_fence(order_of(order), CALLER); }
REPLACE(void, __tsan_atomic_signal_fence, int /*order*/) {}

// Atomics of other sizes, and under clang those of 16 bytes, are calls to libatomic.
REPLACE(void, __atomic_load, std::size_t size, void* at, void* result, int order) {
  if (size > sizeof(Bits))
    return (void)swap_large_atomic(size, at, nullptr, result, nullptr, CALLER);
  const Bits value = atomic_load({at, size}, order_of(order), CALLER);
  std::memcpy(result, &value, size);
}
REPLACE(void, __atomic_store, std::size_t size, void* at, void* value, int order) {
  if (size > sizeof(Bits))
    return (void)swap_large_atomic(size, at, value, nullptr, nullptr, CALLER);
  atomic_store({at, size}, bits_at(value, size), order_of(order), CALLER);
}
REPLACE(void, __atomic_exchange, std::size_t size, void* at, void* value, void* result, int order) {
  if (size > sizeof(Bits)) return (void)swap_large_atomic(size, at, value, result, nullptr, CALLER);
  const Update exchange = [](Bits /*old*/, Bits operand) { return operand; };
  const Bits old =
      atomic_update({at, size}, exchange, bits_at(value, size), order_of(order), CALLER);
  std::memcpy(result, &old, size);
}
REPLACE(bool, __atomic_compare_exchange, std::size_t size, void* at, void* expected, void* desired,
        int success, int failure) {
  if (size > sizeof(Bits)) return swap_large_atomic(size, at, desired, expected, expected, CALLER);
  Comparison comparison{bits_at(expected, size), bits_at(desired, size), order_of(success),
                        order_of(failure), false};
  if (atomic_compare_exchange({at, size}, comparison, CALLER)) return true;
  std::memcpy(expected, &comparison.expected, size);
  return false;
}
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define LIBATOMIC(size, T)                                              \
  ATOMIC_LOAD_AND_STORE(__atomic_load_##size, __atomic_store_##size, T) \
  ATOMIC_COMPARE(__atomic_compare_exchange_##size, T, false)            \
  ATOMIC_UPDATE(__atomic_exchange_##size, T, operand)                   \
  ATOMIC_UPDATE(__atomic_fetch_add_##size, T, old + operand)            \
  ATOMIC_UPDATE(__atomic_fetch_sub_##size, T, old - operand)            \
  ATOMIC_UPDATE(__atomic_fetch_and_##size, T, (old & operand))          \
  ATOMIC_UPDATE(__atomic_fetch_or_##size, T, old | operand)             \
  ATOMIC_UPDATE(__atomic_fetch_xor_##size, T, old ^ operand)
// NOLINTEND(bugprone-macro-parentheses)
LIBATOMIC(2, std::uint16_t)
LIBATOMIC(4, std::uint32_t)
LIBATOMIC(8, std::uint64_t)
LIBATOMIC(16, Bits)
REPLACE(bool, __atomic_is_lock_free, std::size_t size, const void* /*at*/) { return size <= 8; }

// clang leaves these out, and compiler.py puts them in.
#define EXTREMES(bits)                                                               \
  ATOMIC_UPDATE(__ctlpool_max_i##bits, std::int##bits##_t, std::max(old, operand))   \
  ATOMIC_UPDATE(__ctlpool_min_i##bits, std::int##bits##_t, std::min(old, operand))   \
  ATOMIC_UPDATE(__ctlpool_umax_i##bits, std::uint##bits##_t, std::max(old, operand)) \
  ATOMIC_UPDATE(__ctlpool_umin_i##bits, std::uint##bits##_t, std::min(old, operand))
EXTREMES(8)
EXTREMES(16)
EXTREMES(32)
EXTREMES(64)
#define FLOATING(T)                                             \
  ATOMIC_UPDATE(__ctlpool_fadd_##T, T, old + operand)           \
  ATOMIC_UPDATE(__ctlpool_fsub_##T, T, old - operand)           \
  ATOMIC_UPDATE(__ctlpool_fmax_##T, T, std::fmax(old, operand)) \
  ATOMIC_UPDATE(__ctlpool_fmin_##T, T, std::fmin(old, operand))
FLOATING(float)
FLOATING(double)

}  // namespace ctlpool::check
