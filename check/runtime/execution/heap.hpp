// SPDX-License-Identifier: MIT
// The program's heap. No address is used twice, so every use after free is seen.
#pragma once

#include <cstddef>

#include "thread.hpp"

namespace ctlpool::check {

/// Stands just before the memory that it describes.
struct HeapBlock {
  Address start;
  std::size_t size;
  std::uint64_t freed_after;  ///< A position among the events.
  StackId allocated_at;
  StackId freed_at;
  unsigned freed_by;
};

[[nodiscard]] inline bool is_in_heap(Address address) {
  return address - layout::heap < layout::heap_size;
}

/// One bit for each 16 bytes.
[[nodiscard]] inline bool is_freed(Address address) {
  if (!is_in_heap(address)) return false;
  const Address unit = (address - layout::heap) / 16;
  return (reinterpret_cast<const std::uint8_t*>(layout::freed_bits)[unit / 8] >> unit % 8 & 1) != 0;
}

/// Zeroed, or null if no machine could have so much.
[[nodiscard]] void* heap_allocate(std::size_t size, std::size_t alignment);
void heap_free(void* memory);
[[nodiscard]] std::size_t heap_size_of(const void* memory);

/// Null unless there is a trace.
[[nodiscard]] const HeapBlock* heap_block_at(Address address);
[[noreturn]] void found_use_after_free(Address address, const char* action);

}  // namespace ctlpool::check
