// SPDX-License-Identifier: MIT
// The seam's real thread. It is a POSIX thread because std::thread takes no stack size and can
// report a failed start only by throwing.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>

#include "../thread.hpp"

namespace ctlpool::detail::os {

[[nodiscard]] inline std::size_t least_stack_size() noexcept {
  return static_cast<std::size_t>(PTHREAD_STACK_MIN);
}

struct Threading {
  [[nodiscard]] static void*& thread_slot() noexcept {
    thread_local void* slot = nullptr;
    return slot;
  }

  /// Not the address of a local, which a sanitizer may keep elsewhere.
  [[nodiscard]] static std::uintptr_t stack_position() noexcept {
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  }

  [[nodiscard]] static std::size_t default_stack_size() noexcept {
    pthread_attr_t attributes;
    std::size_t size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
  }

  [[nodiscard, gnu::cold]] static int start_detached(void (*entry)(void*),
                                                     void* argument) noexcept {
    struct Call {
      void (*entry)(void*);
      void* argument;
    };
    const auto run = [](void* owned) -> void* {
      const Call call = *std::unique_ptr<Call>(static_cast<Call*>(owned));
      call.entry(call.argument);
      return nullptr;
    };
    auto* call = new (std::nothrow) Call{entry, argument};
    pthread_t thread;
    const int error = call == nullptr ? ENOMEM : pthread_create(&thread, nullptr, run, call);
    if (error == 0) return pthread_detach(thread);
    delete call;
    return error;
  }
};

/// Must stay at one address from start() until join().
class Thread {
 public:
  /// Runs `entry(argument)` on a new thread and returns 0. If it returns an errno value instead,
  /// or the factory throws, `entry` is never called.
  [[nodiscard, gnu::cold, gnu::noinline]] int start(void (*entry)(void*), void* argument,
                                                    const ThreadSetup& setup = {}) {
    entry_ = entry;
    argument_ = argument;
    if (setup.factory) return start_with(setup.factory);

    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0) return error;
    if (setup.stack_size != 0) error = pthread_attr_setstacksize(&attributes, setup.stack_size);
    if (error == 0) error = pthread_create(&native_, &attributes, &run, this);
    pthread_attr_destroy(&attributes);
    return error;
  }

  void join() noexcept {
    if (from_factory_.joinable()) {
      from_factory_.join();
    } else {
      pthread_join(native_, nullptr);
    }
  }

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

  /// Names the calling thread for debuggers and top. POSIX has no call for it; Linux does.
  static void name_self([[maybe_unused]] const char* name) noexcept {
#ifdef __linux__
    pthread_setname_np(pthread_self(), name);
#endif
  }

 private:
  static void* run(void* self) {
    const auto* thread = static_cast<Thread*>(self);
    thread->entry_(thread->argument_);
    return nullptr;
  }

  // The body waits for a verdict, so that a thread which the factory detached, and whose start has
  // therefore failed, never calls the entry.
  int start_with(const ThreadFactory& factory) {
    enum Verdict : int { pending, go, leave };
    const auto verdict = std::make_shared<std::atomic<int>>(pending);
    const auto announce = [&verdict](Thread* self) {
      verdict->store(self->from_factory_.joinable() ? go : leave);
      verdict->notify_all();
    };
    const std::unique_ptr<Thread, decltype(announce)> on_return_or_throw(this, announce);
    from_factory_ = factory([verdict, this] {
      verdict->wait(pending);
      if (verdict->load() == go) run(this);
    });
    return from_factory_.joinable() ? 0 : EAGAIN;
  }

  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  pthread_t native_{};
  std::thread from_factory_;
};

}  // namespace ctlpool::detail::os
