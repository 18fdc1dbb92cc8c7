// SPDX-License-Identifier: MIT
#include "arena.hpp"

#include "trace.hpp"

namespace ctlpool::check {
namespace {
Address arena_next = layout::arena;
}  // namespace

Range arena_in_use() { return {layout::arena, arena_next}; }

void* arena_bytes(std::size_t bytes) {
  const Address start = arena_next;
  arena_next += (bytes + 15) & ~std::size_t{15};
  if (arena_next > layout::arena + layout::arena_size) {
    give_up("a limit was passed: the checker needs more than 8 GiB to follow one execution");
  }
  return reinterpret_cast<void*>(start);
}

}  // namespace ctlpool::check
