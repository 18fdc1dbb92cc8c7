// SPDX-License-Identifier: MIT
#include "allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace test {
namespace {

std::atomic<std::size_t> all_calls{0};
std::atomic<std::size_t> all_bytes{0};
std::atomic<std::size_t> all_frees{0};
thread_local FailingAllocation* failing_allocation = nullptr;

}  // namespace

AllocationMeter::AllocationMeter()
    : calls_before_(all_calls), bytes_before_(all_bytes), frees_before_(all_frees) {}
std::size_t AllocationMeter::calls() const { return all_calls - calls_before_; }
std::size_t AllocationMeter::bytes() const { return all_bytes - bytes_before_; }
std::size_t AllocationMeter::frees() const { return all_frees - frees_before_; }

FailingAllocation::FailingAllocation(std::size_t successes, Shortage shortage)
    : successes_(successes), shortage_(shortage) {
  failing_allocation = this;
}

FailingAllocation::~FailingAllocation() { failing_allocation = nullptr; }

bool FailingAllocation::strikes() {
  if (has_struck_) return shortage_ == Shortage::lasting;
  has_struck_ = successes_-- == 0;
  return has_struck_;
}

}  // namespace test

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (test::failing_allocation != nullptr && test::failing_allocation->strikes()) return nullptr;
  ++test::all_calls;
  test::all_bytes += bytes;
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

// Out of line, or an optimising g++ sees free() paired with new, and warns.
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  if (memory != nullptr) ++test::all_frees;
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

// AddressSanitizer has its own array forms, which would not call the ones above.
void* operator new[](std::size_t bytes) { return operator new(bytes); }
void* operator new[](std::size_t bytes, const std::nothrow_t& tag) noexcept {
  return operator new(bytes, tag);
}
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
