// SPDX-License-Identifier: MIT
// Allocation, and the C library's functions that touch memory on the program's behalf.
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "../execution/heap.hpp"
#include "../execution/shadow.hpp"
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

void* allocate(std::size_t size, std::size_t alignment, void* pc) {
  if (self == nullptr) return __libc_memalign(alignment, size);
  const Entry entry(pc);
  void* const memory = heap_allocate(size, std::bit_ceil(alignment));
  if (memory == nullptr) errno = ENOMEM;
  return memory;
}

void release(void* memory, void* pc) {
  if (!is_in_heap(address_of(memory))) return __libc_free(memory);
  if (const Entry entry{pc}) heap_free(memory);
}

void note_copy(void* to, const void* from, std::size_t size, void* pc) {
  const Entry entry(pc);
  if (!entry) return;
  access(from, size, Touch::read);
  access(to, size, Touch::write);
}

void note_read(const void* memory, std::size_t size, void* pc) {
  if (const Entry entry{pc}) access(memory, size, Touch::read);
}

std::size_t string_size(const char* text) { return REAL(strlen)(text) + 1; }

/// How much of two strings a comparison has to read.
std::size_t compared_size(const char* one, const char* other, std::size_t most) {
  std::size_t size = 0;
  while (size < most && one[size] == other[size] && one[size] != '\0') ++size;
  return size < most ? size + 1 : most;
}

int compare_strings(const char* one, const char* other, std::size_t most, void* pc) {
  const std::size_t size = compared_size(one, other, most);
  note_read(one, size, pc);
  note_read(other, size, pc);
  return REAL(strncmp)(one, other, size);
}

}  // namespace

REPLACE(void*, malloc, std::size_t size) {
  return self == nullptr ? __libc_malloc(size) : allocate(size, 1, CALLER);
}
REPLACE(void*, calloc, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (self == nullptr || __builtin_mul_overflow(count, size, &bytes))
    return __libc_calloc(count, size);
  return allocate(bytes, 1, CALLER);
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

REPLACE(void*, mmap, void* hint, std::size_t size, int protection, int flags, int file,
        off_t offset) {
  ENTER_OR_FORWARD(mmap, hint, size, protection, flags, file, offset);
  void* const memory = REAL(mmap)(hint, size, protection, flags, file, offset);
  self->history = mix(self->history, address_of(memory));  // it depends on the order of the calls
  return memory;
}
REPLACE(int, munmap, void* memory, std::size_t size) {
  ENTER_OR_FORWARD(munmap, memory, size);
  access(memory, size, Touch::free);
  forget(memory, size);
  return REAL(munmap)(memory, size);
}

// Newer clangs call the __tsan_ names.
#define COPY(name, real)                                               \
  REPLACE(void*, name, void* to, const void* from, std::size_t size) { \
    note_copy(to, from, size, CALLER);                                 \
    return REAL(real)(to, from, size);                                 \
  }
COPY(memcpy, memmove)
COPY(memmove, memmove)
COPY(__tsan_memcpy, memmove)
COPY(__tsan_memmove, memmove)

#define FILL(name)                                                 \
  REPLACE(void*, name, void* to, int byte, std::size_t size) {     \
    if (const Entry entry{CALLER}) access(to, size, Touch::write); \
    return REAL(memset)(to, byte, size);                           \
  }
FILL(memset)
FILL(__tsan_memset)

REPLACE(int, memcmp, const void* one, const void* other, std::size_t size) {
  note_read(one, size, CALLER);
  note_read(other, size, CALLER);
  return REAL(memcmp)(one, other, size);
}
REPLACE(std::size_t, strlen, const char* text) {
  const std::size_t size = string_size(text);
  note_read(text, size, CALLER);
  return size - 1;
}
REPLACE(char*, strcpy, char* to, const char* from) {
  note_copy(to, from, string_size(from), CALLER);
  return REAL(strcpy)(to, from);
}
REPLACE(char*, strncpy, char* to, const char* from, std::size_t size) {
  note_read(from, std::min(size, strnlen(from, size) + 1), CALLER);
  if (const Entry entry{CALLER}) access(to, size, Touch::write);
  return REAL(strncpy)(to, from, size);
}
REPLACE(char*, strcat, char* to, const char* from) {
  note_copy(to + string_size(to) - 1, from, string_size(from), CALLER);
  return REAL(strcat)(to, from);
}
REPLACE(int, strcmp, const char* one, const char* other) {
  return compare_strings(one, other, SIZE_MAX, CALLER);
}
REPLACE(int, strncmp, const char* one, const char* other, std::size_t most) {
  return compare_strings(one, other, most, CALLER);
}

}  // namespace ctlpool::check
