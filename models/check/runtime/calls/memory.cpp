// SPDX-License-Identifier: MIT
// Allocation.
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "../execution/heap.hpp"
#include "../execution/leaks.hpp"
#include "../execution/shadow.hpp"
#include "../execution/stacks.hpp"
#include "../system/resident.hpp"
#include "replace.hpp"

// dlsym allocates, so glibc's allocator is reached by its second names.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* memory);
}

namespace ctlpool::check {
namespace {

void* allocate(std::size_t size, std::size_t alignment, void* pc,
               Contents contents = Contents::any) {
  if (self == nullptr) return __libc_memalign(alignment, size);
  const Entry entry(pc);
  void* const memory =
      heap_allocate(size, std::bit_ceil(alignment), contents, entry ? address_of(pc) : 0);
  if (memory == nullptr) errno = ENOMEM;
  return memory;
}

void release(void* memory, void* pc) {
  if (!is_in_heap(address_of(memory))) return __libc_free(memory);
  if (const Entry entry{pc}) heap_free(memory);
}

char* duplicate(const char* text, std::size_t most, void* pc) {
  const std::size_t length = REAL(strnlen)(text, most);
  if (const Entry entry{pc}) access(text, std::min(most, length + 1), Touch::read);
  auto* const copy = static_cast<char*>(allocate(length + 1, 1, pc));
  if (copy != nullptr) static_cast<char*>(REAL(mempcpy)(copy, text, length))[0] = '\0';
  return copy;
}

void* map(void* hint, std::size_t size, int protection, int flags, int file, off_t offset,
          void* pc) {
  const Entry entry(pc);
  const bool is_for_good = (flags & MAP_FIXED) != 0 || ((flags & MAP_SHARED) != 0 && file >= 0 &&
                                                        (protection & PROT_WRITE) != 0);
  if (entry && is_for_good) require_own_process();
  void* const memory = REAL(mmap)(hint, size, protection, flags, file, offset);
  if (!entry || memory == MAP_FAILED) return memory;
  self->history = mix(self->history, address_of(memory));  // it depends on the order of the calls
  note_mapping(address_of(memory), size);
  unmap_on_going_back({address_of(memory), address_of(memory) + size});
  return memory;
}

}  // namespace

REPLACE(void*, malloc, std::size_t size) {
  return self == nullptr ? __libc_malloc(size) : allocate(size, 1, CALLER);
}
REPLACE(void*, calloc, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (self == nullptr || __builtin_mul_overflow(count, size, &bytes))
    return __libc_calloc(count, size);
  return allocate(bytes, 1, CALLER, Contents::zero);
}
REPLACE(void*, aligned_alloc, std::size_t alignment, std::size_t size) {
  return allocate(size, alignment, CALLER);
}
REPLACE(void*, memalign, std::size_t alignment, std::size_t size) {
  return allocate(size, alignment, CALLER);
}
REPLACE(int, posix_memalign, void** memory, std::size_t alignment, std::size_t size) {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  *memory = allocate(size, alignment, CALLER);
  return *memory != nullptr ? 0 : ENOMEM;
}
REPLACE(void, free, void* memory) { release(memory, CALLER); }

REPLACE(void*, realloc, void* old, std::size_t size) {
  if (old == nullptr) return allocate(size, 1, CALLER);
  if (!is_in_heap(address_of(old))) return __libc_realloc(old, size);
  void* const memory = size != 0 ? allocate(size, 1, CALLER) : nullptr;
  if (memory != nullptr) REAL(memcpy)(memory, old, std::min(size, heap_size_of(old)));
  if (memory != nullptr || size == 0) release(old, CALLER);
  return memory;
}
REPLACE(std::size_t, malloc_usable_size, void* memory) {
  if (is_in_heap(address_of(memory))) return heap_size_of(memory);
  return REAL_AS(std::size_t(void*), "malloc_usable_size")(memory);
}

REPLACE(char*, strdup, const char* text) { return duplicate(text, SIZE_MAX, CALLER); }
REPLACE(char*, strndup, const char* text, std::size_t most) {
  return duplicate(text, most, CALLER);
}

#define MAPS(name)                                                                        \
  REPLACE(void*, name, void* hint, std::size_t size, int protection, int flags, int file, \
          off_t offset) {                                                                 \
    return map(hint, size, protection, flags, file, offset, CALLER);                      \
  }
MAPS(mmap)
MAPS(mmap64)
REPLACE(int, munmap, void* memory, std::size_t size) {
  ENTER_OR_FORWARD(munmap, memory, size);
  require_no_stack_in(address_of(memory), size);
  access(memory, size, Touch::free);
  forget(memory, size);
  note_unmapping(address_of(memory), size);
  if (hide_until_going_back({address_of(memory), address_of(memory) + size})) return 0;
  return REAL(munmap)(memory, size);
}

}  // namespace ctlpool::check
