// SPDX-License-Identifier: MIT
#include "heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "shadow.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

// Each thread starts with a span of its own, so that its addresses do not depend on the schedule.
constexpr Address heap_span = Address{64} * 1024;
constinit Address next_span = layout::heap + max_threads * heap_span;
constinit List<HeapBlock*> traced_blocks;

constexpr Address round_up(Address value, Address unit) { return (value + unit - 1) & ~(unit - 1); }

HeapBlock& header_of(const void* memory) {
  return *reinterpret_cast<HeapBlock*>(address_of(memory) - sizeof(HeapBlock));
}

void take_span(Address least) {
  Thread& thread = *self;
  if (thread.heap_end == 0 && least <= heap_span) {
    thread.heap_next = layout::heap + thread.id * heap_span;
    thread.heap_end = thread.heap_next + heap_span;
    return;
  }
  thread.heap_next = next_span;
  thread.heap_end = next_span += round_up(least, heap_span);
  thread.history = mix(thread.history, thread.heap_next);
  if (!is_in_heap(next_span)) {
    give_up("a limit was passed: an execution may allocate 64 GiB in all, freed or not");
  }
}

void mark_freed(const HeapBlock& block) {
  auto* const bits = reinterpret_cast<std::uint8_t*>(layout::freed_bits);
  const Address first = (block.start - layout::heap) / 16;
  for (Address unit = first; unit < first + round_up(block.size + 1, 16) / 16; ++unit) {
    bits[unit / 8] |= static_cast<std::uint8_t>(1U << unit % 8);
  }
  const Address first_page = round_up(block.start, heap_span);
  const Address last_page = (block.start + block.size) & ~(heap_span - 1);
  if (first_page < last_page) {
    madvise(reinterpret_cast<void*>(first_page), last_page - first_page, MADV_DONTNEED);
  }
}

}  // namespace

void* heap_allocate(std::size_t size, std::size_t alignment) {
  if (size >= layout::heap_size || alignment >= layout::heap_size) return nullptr;
  Thread& thread = *self;
  alignment = std::max<std::size_t>(alignment, 16);
  const Address most = sizeof(HeapBlock) + alignment + size + 16;
  if (thread.heap_end - thread.heap_next < most) take_span(most);
  const Address start = round_up(thread.heap_next + sizeof(HeapBlock), alignment);
  thread.heap_next = start + round_up(size + 1, 16);

  void* const memory = reinterpret_cast<void*>(start);
  header_of(memory) = {start, size, 0, quick_stack(), 0, 0};
  if (tracing()) traced_blocks.push_back(&header_of(memory));
  return memory;
}

void heap_free(void* memory) {
  HeapBlock& block = header_of(memory);
  if (block.start != address_of(memory)) {
    add_failure("frees", {memory});
    found_bug("NoMisuse", "free() was given an address that malloc() did not return");
  }
  if (is_freed(block.start)) found_use_after_free(block.start, "frees");
  access(memory, block.size, Touch::free);
  block.freed_at = quick_stack();
  block.freed_by = self->id;
  block.freed_after = channel->result.event_count;
  mark_freed(block);
}

std::size_t heap_size_of(const void* memory) { return header_of(memory).size; }

const HeapBlock* heap_block_at(Address address) {
  for (unsigned index = is_in_heap(address) ? traced_blocks.size() : 0; index-- != 0;) {
    const HeapBlock* const block = traced_blocks[index];
    if (address - block->start < round_up(block->size + 1, 16)) return block;
  }
  return nullptr;
}

void found_use_after_free(Address address, const char* action) {
  if (const HeapBlock* const block = heap_block_at(address)) {
    Event event = describe(Role::earlier_access, "frees", {reinterpret_cast<void*>(address)});
    event.thread = block->freed_by;
    event.stack = block->freed_at;
    event.position = block->freed_after;
    add_finding(event);
  }
  add_failure(action, {reinterpret_cast<void*>(address)});
  found_bug("NoUseAfterFree", "use after free");
}

}  // namespace ctlpool::check
