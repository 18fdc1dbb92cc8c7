// SPDX-License-Identifier: MIT
// All that the harness takes from Relacy: fibers, the memory model, the race detector and the
// checked heap. Nothing here switches threads except switch_to().
#pragma once

#include <atomic>
#include <cstdint>

#include "../engine/footprint.hpp"

namespace ctlpool::model::detail::relacy {

inline constexpr unsigned max_objects = 512;

/// Makes every choice that Relacy's own schedulers would.
class Driver {
 public:
  virtual ~Driver() = default;
  virtual void begin_execution() = 0;
  /// Runs on the thread's fiber. Returns the thread to run next, or no_thread after the last.
  virtual unsigned run_thread(unsigned thread) = 0;
  /// Whether the load in progress misses one more store.
  virtual bool read_older() = 0;
  /// Whether another execution follows.
  virtual bool end_execution() = 0;
};

enum class Ending { finished, abandoned, leak, bad_free };

/// Runs executions, each from thread 0, until the driver has had enough or one fails.
Ending run(Driver& driver);
void switch_to(unsigned thread) noexcept;
/// Leaves run() at once. No fiber is unwound.
[[noreturn]] void abandon() noexcept;

void create_atomic(unsigned slot, std::uint64_t initial) noexcept;
void destroy_atomic(unsigned slot) noexcept;
std::uint64_t load(unsigned slot, std::memory_order order) noexcept;
void store(unsigned slot, std::uint64_t value, std::memory_order order) noexcept;
void exchange(unsigned slot, std::uint64_t value, std::memory_order order) noexcept;
void fail_exchange(unsigned slot, std::memory_order order) noexcept;
/// From now on this thread does not read again a store that it has read and that is outdated.
void end_stale_reads() noexcept;

/// An access returns false if it is a data race.
void create_cell(unsigned slot) noexcept;
[[nodiscard]] bool read_cell(unsigned slot) noexcept;
[[nodiscard]] bool write_cell(unsigned slot) noexcept;

struct Rival {
  unsigned thread;
  bool wrote;
};
/// Whose last write, or else last read, the access that has just failed raced with.
[[nodiscard]] Rival rival_for_cell(unsigned slot) noexcept;

/// What came before a release happens before what follows a later acquire.
void create_edge(unsigned slot) noexcept;
void release(unsigned slot) noexcept;
void acquire(unsigned slot) noexcept;

}  // namespace ctlpool::model::detail::relacy
