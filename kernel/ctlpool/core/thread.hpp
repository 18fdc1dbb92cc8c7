// SPDX-License-Identifier: MIT
// The seam's real thread. It is a POSIX thread because std::thread takes no stack size and can
// report a failed start only by throwing.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>

namespace ctlpool {

/// Starts a thread that calls `body`. Fails by throwing or by returning no joinable thread.
using ThreadFactory = std::function<std::thread(std::function<void()> body)>;

struct ThreadSetup {
  std::size_t stack_size = 0;  ///< 0: the system's default.
  ThreadFactory factory{};     ///< If set, it makes the thread and `stack_size` is unused.
};

namespace detail {

/// Must stay at one address from start() until join().
class PosixThread {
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

  /// Names the calling thread for debuggers and top. POSIX has no call for it; Linux does.
  static void name_self([[maybe_unused]] const char* name) noexcept {
#ifdef __linux__
    pthread_setname_np(pthread_self(), name);
#endif
  }

 private:
  static void* run(void* self) {
    const auto* thread = static_cast<PosixThread*>(self);
    thread->entry_(thread->argument_);
    return nullptr;
  }

  // The body waits for a verdict, so that a thread which the factory detached, and whose start has
  // therefore failed, never calls the entry.
  int start_with(const ThreadFactory& factory) {
    enum Verdict : int { pending, go, leave };
    const auto verdict = std::make_shared<std::atomic<int>>(pending);
    const auto announce = [&verdict](PosixThread* self) {
      verdict->store(self->from_factory_.joinable() ? go : leave);
      verdict->notify_all();
    };
    const std::unique_ptr<PosixThread, decltype(announce)> on_return_or_throw(this, announce);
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

}  // namespace detail
}  // namespace ctlpool
