// SPDX-License-Identifier: MIT
// Orders that are the program's own, whatever it tells ThreadSanitizer.
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "program.hpp"

extern "C" {
void __tsan_acquire(void* token);
void __tsan_release(void* token);
void __tsan_mutex_pre_lock(void* lock, unsigned flags);
void __tsan_mutex_post_lock(void* lock, unsigned flags, int depth);
int __tsan_mutex_pre_unlock(void* lock, unsigned flags);
void __tsan_mutex_pre_divert(void* lock, unsigned flags);
void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);
void AnnotateNewMemory(const char* file, int line, const void* memory, std::size_t size);
}

namespace {

std::memory_order publishing(bool buggy) {
  return buggy ? std::memory_order_relaxed : std::memory_order_release;
}

PROGRAM(relaxed_unlock) {
  std::atomic<long> holders = 0;
  int total = 0;
  const auto try_add = [&] {
    if (long none = 0; !holders.compare_exchange_strong(none, 1, std::memory_order_acquire)) return;
    ++total;  // <relaxed_unlock>
    holders.fetch_sub(1, publishing(buggy));
  };
  together({try_add, try_add});
}

PROGRAM(annotated_lock) {
  std::atomic<bool> held = false;
  int total = 0;
  const auto add = [&] {
    __tsan_mutex_pre_lock(&held, 0);
    while (held.exchange(true, std::memory_order_acquire)) __tsan_mutex_pre_divert(&held, 0);
    __tsan_mutex_post_lock(&held, 0, 0);
    AnnotateNewMemory(__FILE__, __LINE__, &total, sizeof total);
    ++total;  // <annotated_lock>
    __tsan_mutex_pre_unlock(&held, 0);
    held.store(false, publishing(buggy));
  };
  together({add, add});
}

PROGRAM(annotated_flag) {
  std::atomic<bool> ready = false;
  int value = 0;
  together({[&] {
              value = 1;
              __tsan_release(&value);
              ready.store(true, publishing(buggy));
            },
            [&] {
              if (!ready.load(std::memory_order_acquire)) return;
              __tsan_acquire(&value);
              assert(value == 1);
            }});
}

[[gnu::no_sanitize_thread, gnu::noinline]] bool swap_unseen(volatile bool& flag, bool value) {
  const bool old = flag;
  flag = value;
  return old;
}

PROGRAM(annotated_unseen_flag) {
  volatile bool ready = false;
  int value = 0;
  together({[&] {
              value = 1;
              if (!buggy) __tsan_release(&value);
              swap_unseen(ready, true);
            },
            [&] {
              if (!swap_unseen(ready, false)) return;
              __tsan_acquire(&value);
              assert(value == 1);
            }});
}

PROGRAM(ignored_region) {
  int count = 0;
  const std::jthread other([&] { ++count; });
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  assert(count >= 0);
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  if (buggy) assert(count >= 0);  // <ignored_region>
}

PROGRAM(biased_lock) {
  constexpr auto relaxed = std::memory_order_relaxed;
  assert(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0);
  std::atomic<bool> fast_wants = false;
  std::atomic<bool> slow_wants = false;
  bool fast_enters = false;
  bool slow_enters = false;
  together({[&] {
              fast_wants.store(true, relaxed);
              std::atomic_signal_fence(std::memory_order_seq_cst);
              fast_enters = !slow_wants.load(relaxed);
            },
            [&] {
              slow_wants.store(true, relaxed);
              buggy ? std::atomic_thread_fence(std::memory_order_seq_cst)
                    : (void)syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
              slow_enters = !fast_wants.load(relaxed);
            }});
  assert(!fast_enters || !slow_enters);
}

}  // namespace
