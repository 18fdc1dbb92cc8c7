// SPDX-License-Identifier: MIT
// What ModelSync calls. It has no template, no Relacy header and no kernel header, so a scenario
// compiles quickly and one build of the harness serves any copy of the kernel.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace ctlpool::model {

/// As a defaulted argument, the caller's file and line.
struct Site {
  Site(const char* file_name = __builtin_FILE(), unsigned line_number = __builtin_LINE()) noexcept
      : file(file_name), line(line_number) {}
  const char* file;
  unsigned line;
};

namespace detail {

using TimePoint = std::chrono::steady_clock::time_point;

/// Registers its own address for as long as it lives. Slots are not reused within an execution, so
/// every use after destruction is found.
class Object {
 public:
  enum class Kind : std::uint8_t { atomic, cell, mutex, condition, thread, gate };

  Object(Kind kind, Site site, std::uint64_t initial = 0) noexcept;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  [[nodiscard]] unsigned slot() const noexcept { return slot_; }

 private:
  unsigned slot_;
};

enum class Update : std::uint8_t { exchange, add, bit_and, bit_or };

struct Comparison {
  std::uint64_t expected;
  std::uint64_t desired;
  std::memory_order success;
  std::memory_order failure;
  bool weak;
};

std::uint64_t load(const Object& atomic, std::memory_order order, Site site) noexcept;
void store(Object& atomic, std::uint64_t value, std::memory_order order, Site site) noexcept;
/// `mask` has the bits of the atomic's type. Returns the old value.
std::uint64_t update(Object& atomic, Update how, std::uint64_t operand, std::uint64_t mask,
                     std::memory_order order, Site site) noexcept;
bool compare_exchange(Object& atomic, Comparison& comparison, Site site) noexcept;

void read(const Object& cell, Site site) noexcept;
void write(Object& cell, Site site) noexcept;

void lock(Object& mutex, Site site) noexcept;
void unlock(Object& mutex, Site site) noexcept;
bool wait(Object& condition, Object& mutex, TimePoint deadline, Site site) noexcept;
void notify(Object& condition, bool all, Site site) noexcept;

/// `name` is null for a pool's worker, and only the start of a worker can fail.
int start(Object& thread, void (*entry)(void*), void* argument, const char* name,
          Site site) noexcept;
void join(Object& thread, Site site) noexcept;

TimePoint now() noexcept;
void*& thread_slot() noexcept;
unsigned spin_rounds() noexcept;
void yield(Site site) noexcept;
void* allocate_block(std::size_t bytes) noexcept;
void step(const char* action, std::uint64_t value, Site site) noexcept;
std::uint64_t new_name(const char* kind) noexcept;
void tell_name(const char* verb, const char* kind, std::uint64_t number) noexcept;

/// Whether the search branches from here on.
void set_exploring(bool exploring) noexcept;
/// Sets the promise that this thread's failures are laid to, and returns the one before.
const char* swap_promise(const char* promise) noexcept;

}  // namespace detail
}  // namespace ctlpool::model
