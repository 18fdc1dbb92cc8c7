// SPDX-License-Identifier: MIT
#pragma once
#ifndef _WIN32

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>

#ifdef __FreeBSD__
#include <pthread_np.h>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "../../thread.hpp"

namespace ctlpool::detail::os {

[[nodiscard]] inline std::size_t least_stack_size() noexcept {
  return static_cast<std::size_t>(PTHREAD_STACK_MIN);
}

/// Whole pages, since macOS refuses any other size and glibc rounds down. musl and FreeBSD would
/// accept 2 KiB, which the pool's own frames overflow.
[[nodiscard]] inline std::size_t usable_stack_size(std::size_t wanted) noexcept {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return (std::clamp<std::size_t>(wanted, 16384, SIZE_MAX - page) + page - 1) / page * page;
}

/// Only Windows has a use for this.
struct LibraryHold {
  void acquire() noexcept {}
  void release() noexcept {}
};

class NativeThread {
 public:
  /// Runs `Main(argument)`. Returns 0 or an errno value.
  template <void (*Main)(void*)>
  [[nodiscard]] int start(void* argument, std::size_t stack_size) noexcept {
    const auto run = [](void* passed) -> void* {
      Main(passed);
      return nullptr;
    };
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0) return error;
    if (stack_size != 0) {
      error = pthread_attr_setstacksize(&attributes, usable_stack_size(stack_size));
    }
    if (error == 0) error = pthread_create(&handle_, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
  }

  void join() noexcept { pthread_join(handle_, nullptr); }
  void detach() noexcept { pthread_detach(handle_); }

  [[nodiscard]] static std::size_t default_stack_size() noexcept {
    pthread_attr_t attributes;
    std::size_t size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
  }

  [[nodiscard]] static StackBounds stack_bounds() noexcept {
    void* lowest = nullptr;
    std::size_t size = 0;
#if defined(__APPLE__)
    size = pthread_get_stacksize_np(pthread_self());
    lowest = static_cast<char*>(pthread_get_stackaddr_np(pthread_self())) - size;
#elif defined(__linux__) || defined(__FreeBSD__)
    pthread_attr_t attributes;
#ifdef __linux__
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
#else
    pthread_attr_init(&attributes);
    pthread_attr_get_np(pthread_self(), &attributes);
#endif
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
#endif
    const std::uintptr_t end = reinterpret_cast<std::uintptr_t>(lowest) + size;
#if defined(__linux__) && !defined(__GLIBC__)
    // Of the main thread's stack, musl gives only the part that has been used so far.
    rlimit limit{};
    if (syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
      size = static_cast<std::size_t>(std::min<rlim_t>(limit.rlim_cur, end));
    }
#endif
    return {end - size, size};
  }

 private:
  pthread_t handle_{};
};

struct CallingThread {
  /// Has the calling thread call `last(argument)` after the destructors of the thread_locals that
  /// it makes from now on. exit() runs those too, before any static destructor.
  static void at_exit(void (*last)(void*), void* argument) noexcept {
    struct Call {
      void (*last)(void*);
      void* argument;
      ~Call() { last(argument); }
    };
    thread_local const Call call{last, argument};
  }

  /// For debuggers and top. POSIX has no call for it.
  static void name_self([[maybe_unused]] const char* name) noexcept {
#if defined(__linux__)
    pthread_setname_np(pthread_self(), name);
#elif defined(__APPLE__)
    pthread_setname_np(name);
#elif defined(__FreeBSD__)
    pthread_set_name_np(pthread_self(), name);
#endif
  }
};

}  // namespace ctlpool::detail::os

#endif
