// SPDX-License-Identifier: MIT
// The seam's real thread. It is the system's own because std::thread takes no stack size and can
// report a failed start only by throwing.
#pragma once

#include <cerrno>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <thread>

#include "../thread.hpp"
#include "compiler.hpp"
#include "posix/thread.hpp"
#include "windows/thread.hpp"

namespace ctlpool::detail::os {

class Threading {
 public:
  [[nodiscard]] static void*& thread_slot() noexcept {
    thread_local void* slot = nullptr;
    return slot;
  }

  [[nodiscard]] static std::size_t default_stack_size() noexcept {
    return NativeThread::default_stack_size();
  }

  [[nodiscard]] static StackBounds stack_bounds() noexcept {
    thread_local const StackBounds bounds = NativeThread::stack_bounds();
    return bounds;
  }

  [[nodiscard]] CTLPOOL_COLD static int start_detached(void (*entry)(void*),
                                                       void* argument) noexcept {
    auto* call = new (std::nothrow) DetachedCall{entry, argument};
    NativeThread thread;
    const int error = call == nullptr ? ENOMEM : thread.start<&run_detached>(call, 0);
    if (error != 0) {
      delete call;
      return error;
    }
    LibraryHold().acquire();  // for good, since nobody sees this thread end
    thread.detach();
    return 0;
  }

 private:
  struct DetachedCall {
    void (*entry)(void*);
    void* argument;
  };

  static void run_detached(void* owned) {
    const DetachedCall call = *std::unique_ptr<DetachedCall>(static_cast<DetachedCall*>(owned));
    call.entry(call.argument);
  }
};

/// Must stay at one address from start() until join().
class Thread : public CallingThread {
 public:
  /// Runs `entry(argument)` on a new thread and returns 0. If it returns an errno value instead,
  /// or the factory throws, `entry` is never called.
  [[nodiscard]] CTLPOOL_RARE int start(void (*entry)(void*), void* argument,
                                       const ThreadSetup& setup = {}) {
    entry_ = entry;
    argument_ = argument;
    const int error =
        setup.factory ? start_with(setup.factory) : native_.start<&run>(this, setup.stack_size);
    if (error == 0) library_.acquire();
    return error;
  }

  void join() noexcept {
    if (from_factory_.joinable()) {
      from_factory_.join();
    } else {
      native_.join();
    }
    library_.release();
  }

 private:
  /// Not std::atomic::wait, which in libstdc++ 12 loses wake-ups where there is no futex.
  class Verdict {
   public:
    void give(bool may_run) {
      const std::lock_guard lock(mutex_);
      may_run_ = may_run;
      given_.notify_all();
    }
    [[nodiscard]] bool await() {
      std::unique_lock lock(mutex_);
      given_.wait(lock, [this] { return may_run_.has_value(); });
      return *may_run_;
    }

   private:
    std::mutex mutex_;
    std::condition_variable given_;
    std::optional<bool> may_run_;
  };

  static void run(void* self) {
    const auto* thread = static_cast<Thread*>(self);
    thread->entry_(thread->argument_);
  }

  // The body waits for a verdict, so that a thread which the factory detached, and whose start has
  // therefore failed, never calls the entry.
  int start_with(const ThreadFactory& factory) {
    const auto verdict = std::make_shared<Verdict>();
    const auto announce = [&verdict](Thread* self) {
      verdict->give(self->from_factory_.joinable());
    };
    const std::unique_ptr<Thread, decltype(announce)> on_return_or_throw(this, announce);
    from_factory_ = factory([verdict, this] {
      if (verdict->await()) run(this);
    });
    return from_factory_.joinable() ? 0 : EAGAIN;
  }

  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  NativeThread native_;
  std::thread from_factory_;
  CTLPOOL_NO_UNIQUE_ADDRESS LibraryHold library_;
};

}  // namespace ctlpool::detail::os
