// SPDX-License-Identifier: MIT
// The program's heap. A map of it tells a block from the gap beside it, and from a freed one. Most
// executions use no address twice, so that every use after free is seen.
#pragma once

#include <cstddef>

#include "thread.hpp"

namespace ctlpool::check {

/// Stands just before the memory that it describes.
struct alignas(16) HeapBlock {
  Address start;
  std::size_t size;
  Address site;  ///< The program's code that allocated it; 0 if a library did for its own ends.
  HeapBlock*
      next;  ///< Among the freed ones of its size, or those that a search for leaks has to read.
  std::uint64_t freed_after;  ///< A position among the events.
  StackId allocated_at;
  StackId freed_at;
  unsigned freed_by;
  bool is_freed;
  bool is_reached;
};

[[nodiscard]] inline bool is_in_heap(Address address) {
  return address - layout::heap < layout::heap_size;
}

/// Ends the execution unless all of it is within a block that is in use.
void check_heap(Address start, std::size_t size, const char* action);

enum class Contents : std::uint8_t { any, zero };

/// Null if it fails: by --faults, or because no machine could have so much. The runtime
/// itself is caller 0.
[[nodiscard]] void* heap_allocate(std::size_t size, std::size_t alignment, Contents contents,
                                  Address caller);
void heap_free(void* memory);
[[nodiscard]] std::size_t heap_size_of(const void* memory);

/// The stretches of addresses that have been used, and for each the part of the map.
[[nodiscard]] unsigned heap_part_count();
[[nodiscard]] Range heap_part(unsigned number);
[[nodiscard]] Range marks_of(Range part);

[[nodiscard]] const List<HeapBlock*>& heap_blocks();
/// Or the nearest. It is slow.
[[nodiscard]] const HeapBlock* heap_block_at(Address address);

}  // namespace ctlpool::check
