// SPDX-License-Identifier: MIT
// A model's threads are fibers, and the search sees only ModelSync. So a real lock or thread in a
// model would pass unexamined, or block every fiber. These take the place of libc's, to say so.
#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <cstdint>

#include "execution.hpp"

// The linker's bounds of the program's own code.
extern "C" const char __executable_start[];
extern "C" const char etext[];

namespace ctlpool::model::detail {
namespace {

bool is_in_program(const void* pc) {
  const auto address = [](const void* place) { return reinterpret_cast<std::uintptr_t>(place); };
  return address(pc) >= address(__executable_start) && address(pc) < address(etext);
}

/// A wake-up is harmless, and std::stop_source makes one even with no waiter.
bool is_futex_wait(long number, long operation) {
  const long command = operation & FUTEX_CMD_MASK;
  return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET);
}

}  // namespace

// Each passes on whatever is in the registers for arguments, whichever of them are in use.
#define UNSEEN(name, condition, what)                                                \
  long unseen_##name(long, long, long, long, long, long, long) __asm__(#name);       \
  long unseen_##name(long a, long b, long c, long d, long e, long f, long g) {       \
    if (execution.current != no_thread && (condition)) {                             \
      fail("CannotCheck: the model uses " what " (" #name                            \
           "), which ModelSync cannot see. Check such code with ctlpool-check; see " \
           "docs/check/checker.md",                                                  \
           execution.self().site);                                                   \
    }                                                                                \
    static void* real = nullptr; /* no guard: that may wait on a futex */            \
    if (real == nullptr) real = dlsym(RTLD_NEXT, #name);                             \
    return reinterpret_cast<decltype(&unseen_##name)>(real)(a, b, c, d, e, f, g);    \
  }
// The standard library's own locks, as around a locale, are never held across a switch.
#define UNSEEN_LOCK(name, what) UNSEEN(name, is_in_program(__builtin_return_address(0)), what)

UNSEEN_LOCK(pthread_mutex_lock, "a std::mutex or a real pool")
UNSEEN_LOCK(pthread_mutex_trylock, "a std::mutex or a real pool")
UNSEEN_LOCK(pthread_mutex_timedlock, "a std::timed_mutex")
UNSEEN_LOCK(pthread_mutex_clocklock, "a std::timed_mutex")
UNSEEN_LOCK(pthread_rwlock_rdlock, "a std::shared_mutex")
UNSEEN_LOCK(pthread_rwlock_wrlock, "a std::shared_mutex")
UNSEEN_LOCK(pthread_rwlock_tryrdlock, "a std::shared_mutex")
UNSEEN_LOCK(pthread_rwlock_trywrlock, "a std::shared_mutex")
UNSEEN_LOCK(pthread_spin_lock, "a spin lock")
UNSEEN(pthread_cond_wait, true, "a std::condition_variable")
UNSEEN(pthread_cond_signal, true, "a std::condition_variable")
UNSEEN(pthread_cond_broadcast, true, "a std::condition_variable or a real pool")
UNSEEN(pthread_barrier_wait, true, "a barrier")
UNSEEN(pthread_create, true, "a real thread or a real pool")
UNSEEN(sem_wait, true, "a semaphore")
UNSEEN(sem_post, true, "a semaphore")
UNSEEN(syscall, is_futex_wait(a, c), "a std::future, a latch, a semaphore or an atomic wait")

}  // namespace ctlpool::model::detail
