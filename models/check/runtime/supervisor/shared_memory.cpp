// SPDX-License-Identifier: MIT
#include "shared_memory.hpp"

#include <sys/mman.h>

#include "../execution/arena.hpp"
#include "system.hpp"

namespace ctlpool::check {

void* map_shared(std::size_t bytes) {
  static Address next = layout::channels;
  void* const memory =
      mmap(reinterpret_cast<void*>(next), bytes, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "mmap");
  next += (bytes / layout::gibibyte + 1) * layout::gibibyte;
  return memory;
}

}  // namespace ctlpool::check
