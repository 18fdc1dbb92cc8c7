// SPDX-License-Identifier: MIT
// Counts and fails calls of operator new, which allocations.cpp replaces for the whole program.
#pragma once

#include <cstddef>

namespace test {

/// What all threads have asked for since this object was made.
class AllocationMeter {
 public:
  AllocationMeter();
  [[nodiscard]] std::size_t calls() const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::size_t frees() const;

 private:
  std::size_t calls_before_;
  std::size_t bytes_before_;
  std::size_t frees_before_;
};

enum class Shortage { once, lasting };

/// While it lives, this thread's allocations fail after `successes` have succeeded.
class FailingAllocation {
 public:
  FailingAllocation(std::size_t successes, Shortage shortage);
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;
  ~FailingAllocation();

  [[nodiscard]] bool has_struck() const { return has_struck_; }

  /// For operator new.
  [[nodiscard]] bool strikes();

 private:
  std::size_t successes_;
  Shortage shortage_;
  bool has_struck_ = false;
};

}  // namespace test
