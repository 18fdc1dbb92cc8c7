// SPDX-License-Identifier: MIT
// Memory that the supervisor shares with all that it forks afterwards, at one address in each. So
// an execution calls its search as it would any object.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <utility>

namespace ctlpool::check {

/// All zero, and untouched until it is needed.
[[nodiscard]] void* map_shared(std::size_t bytes);

/// Holds one object, with all that it allocates.
template <class T>
class Shared {
 public:
  explicit Shared(std::size_t bytes) : bytes_(bytes), start_(map_shared(bytes)) {}

  /// `make` takes the memory resource, and returns the object.
  template <class Make>
  void emplace(const Make& make) {
    auto* const pool = static_cast<Pool*>(start_);
    new (pool) Pool{{pool + 1, bytes_ - sizeof(Pool), std::pmr::null_memory_resource()}};
    object_ = new (pool->blocks.allocate(sizeof(T), alignof(T))) T(make(&pool->blocks));
  }
  /// It needs no destructor, since it owns nothing elsewhere.
  void reset() { object_ = nullptr; }

  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  struct Pool {
    std::pmr::monotonic_buffer_resource whole;
    // Larger blocks would never be used again.
    std::pmr::unsynchronized_pool_resource blocks{{4, std::size_t{1} << 22}, &whole};
  };

  std::size_t bytes_;
  void* start_;
  T* object_ = nullptr;
};

}  // namespace ctlpool::check
