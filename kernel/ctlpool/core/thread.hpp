// SPDX-License-Identifier: MIT
// What a pool asks of the seam when it starts a thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <thread>
#include <utility>

namespace ctlpool {

/// Starts a thread that calls `body`. Fails by throwing or by returning no joinable thread.
using ThreadFactory = std::function<std::thread(std::function<void()> body)>;

struct ThreadSetup {
  std::size_t stack_size = 0;  ///< 0: the system's default.
  ThreadFactory factory{};     ///< If set, it makes the thread and `stack_size` is unused.
};

namespace detail {
/// A stack's lowest address, and its size.
using StackBounds = std::pair<std::uintptr_t, std::size_t>;
}  // namespace detail

}  // namespace ctlpool
