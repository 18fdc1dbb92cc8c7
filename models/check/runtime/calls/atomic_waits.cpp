// SPDX-License-Identifier: MIT
// The waits on atomics, where they are inside the standard library's shared object. Most wait for a
// version in a table, which a notification raises with a release.
#include <linux/futex.h>

#include <climits>
#include <cstdint>
#include <version>

#include "../execution/atomics.hpp"
#include "locks.hpp"
#include "notifications.hpp"
#include "touches.hpp"

namespace ctlpool::check {

#ifdef _LIBCPP_VERSION
namespace {

void use_version(Register atomic, bool raises) {
  SyncObject& object = sync_object(text_at(atomic));
  scheduler.step({.cause = object.cause, .publishes = raises});
  raises ? self->release(object.released) : self->acquire(object.released);
  raises ? scheduler.modify(*object.cause) : scheduler.depend_on(*object.cause);
}

}  // namespace

BEFORE(_ZNSt3__123__libcpp_atomic_monitorEPVKv, use_version(a, false))
BEFORE(_ZNSt3__123__atomic_monitor_globalEPKv, use_version(a, false))
TOUCHES(_ZNSt3__120__libcpp_atomic_waitEPVKvi, use_version(a, false), use_version(a, false))
TOUCHES(_ZNSt3__126__atomic_wait_global_tableEPKvi, use_version(a, false), use_version(a, false))
BEFORE(_ZNSt3__123__cxx_atomic_notify_oneEPVKv, use_version(a, true))
BEFORE(_ZNSt3__123__cxx_atomic_notify_allEPVKv, use_version(a, true))
BEFORE(_ZNSt3__132__atomic_notify_one_global_tableEPKv, use_version(a, true))
BEFORE(_ZNSt3__132__atomic_notify_all_global_tableEPKv, use_version(a, true))

#elif _GLIBCXX_RELEASE >= 16
// These two are laid out as in <bits/atomic_wait.h>.
struct WaitArguments {
  std::uint32_t flags;
  int order;
  std::uint64_t old;
  void* state;
  const int* word;  ///< The atomic itself, or a version.
  unsigned char size;
};

struct WaitResult {
  std::uint64_t value = 0;
  bool has_value : 1 = false;
  bool has_timed_out : 1 = false;
};

namespace {

const int* version_of(const void* atomic) {
  static constinit std::array<std::uint64_t, 64> versions{};
  return reinterpret_cast<const int*>(
      &versions[address_of(atomic) / sizeof(int) % versions.size()]);
}

/// The caller's inline code then reads the atomic again, with the user's order.
WaitResult wait_for_change(const WaitArguments& arguments, const timespec* deadline, void* pc) {
  constexpr std::uint32_t only_spins = 8;
  WaitResult result;
  if (const Entry entry{pc}; entry && (arguments.flags & only_spins) == 0) {
    result.has_timed_out = futex(arguments.word, FUTEX_WAIT_BITSET, static_cast<int>(arguments.old),
                                 deadline, FUTEX_BITSET_MATCH_ANY) == -ETIMEDOUT;
  }
  atomic_load({arguments.word, sizeof(int)}, static_cast<Order>(arguments.order), pc);
  return result;
}

}  // namespace

REPLACE(bool, _ZNSt8__detail11__wait_args19_M_setup_proxy_waitEPKv, WaitArguments* arguments,
        const void* atomic) {
  if (atomic != nullptr) arguments->word = version_of(atomic);
  arguments->size = sizeof(int);
  arguments->old = static_cast<std::uint64_t>(
      atomic_load({arguments->word, sizeof(int)}, Order::acquire, CALLER));
  return true;
}
REPLACE(WaitResult, _ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE, const void* /*atomic*/,
        const WaitArguments* arguments) {
  return wait_for_change(*arguments, nullptr, CALLER);
}
REPLACE(
    WaitResult,
    _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE,
    const void* /*atomic*/, const WaitArguments* arguments, const Nanoseconds* time) {
  const timespec deadline = timespec_of(std::max<Nanoseconds>(*time, 0));
  return wait_for_change(*arguments, &deadline, CALLER);
}
REPLACE(void, _ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE, const int* atomic,
        bool all, const WaitArguments* arguments) {
  const bool is_futex = arguments->size == sizeof(int) && address_of(atomic) % alignof(int) == 0;
  const int* const word = is_futex ? atomic : version_of(atomic);
  const Update raise = [](Bits old, Bits more) { return old + more; };
  if (!is_futex) atomic_update({word, sizeof(int)}, raise, 1, Order::release, CALLER);
  if (const Entry entry{CALLER})
    futex(word, FUTEX_WAKE, all || !is_futex ? INT_MAX : 1, nullptr, 0);
}
#endif

}  // namespace ctlpool::check
