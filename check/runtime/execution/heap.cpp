// SPDX-License-Identifier: MIT
#include "heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "code.hpp"
#include "scheduler.hpp"
#include "shadow.hpp"
#include "stacks.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

// Each thread starts with a span of its own, so that its addresses do not depend on the schedule.
constexpr Address heap_span = Address{64} * 1024;
constinit Address next_span = layout::heap + max_threads * heap_span;
constinit List<HeapBlock*> blocks;
constinit Table<HeapBlock*> freed_by_size;
constinit Cause reused_blocks{.bit = std::uint64_t{1} << 62};

/// The map has a byte for each unit: 0, or how much of it a block has, or one of the next two.
constexpr Address unit = 16;
constexpr std::uint8_t gap_mark = 0xFE;
constexpr std::uint8_t freed_mark = 0xFF;

constexpr Address round_up(Address value, Address to) { return (value + to - 1) & ~(to - 1); }
constexpr Address room_for(std::size_t size) { return round_up(size + 1, unit); }

HeapBlock& header_of(const void* memory) {
  return *reinterpret_cast<HeapBlock*>(address_of(memory) - sizeof(HeapBlock));
}

std::uint8_t* mark_of(Address address) {
  return reinterpret_cast<std::uint8_t*>(layout::heap_map + (address - layout::heap) / unit);
}

void mark(Address start, std::size_t size, std::uint8_t value) {
  std::fill_n(mark_of(start), size / unit, value);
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

HeapBlock& fresh_block(std::size_t size, std::size_t alignment) {
  Thread& thread = *self;
  const Address most = 2 * sizeof(HeapBlock) + alignment + room_for(size);
  if (thread.heap_end - thread.heap_next < most) take_span(most);
  const Address start = round_up(thread.heap_next + sizeof(HeapBlock), alignment);
  thread.heap_next = start + room_for(size);
  mark(start - sizeof(HeapBlock), sizeof(HeapBlock), gap_mark);
  mark(thread.heap_next, sizeof(HeapBlock), gap_mark);
  HeapBlock& block = header_of(reinterpret_cast<void*>(start));
  block.start = start;
  blocks.push_back(&block);
  return block;
}

/// The last that was freed, as with glibc; or null.
HeapBlock* used_block(std::size_t size, Contents contents) {
  if (scheduler.is_reusing()) scheduler.modify(reused_blocks);
  HeapBlock* const block = freed_by_size.find(room_for(size));
  if (block == nullptr || !scheduler.reuses()) return nullptr;
  freed_by_size[room_for(size)] = block->next;
  void* const memory = reinterpret_cast<void*>(block->start);
  forget(memory, room_for(size));
  mark(block->start, room_for(size), 0);
  if (contents == Contents::zero) std::memset(memory, 0, size);
  self->history = mix(self->history, block->start);
  record(Role::notable, "gets from malloc the address of the freed", {memory});
  return block;
}

Address site_of(Address caller) {
  const Author author = author_of(caller);
  if (caller == 0 || author > Author::cpp_library) return 0;
  const CallStack& calls = self->calls;
  const bool has_caller = author == Author::cpp_library && calls.depth() != 0;
  return has_caller ? calls[calls.depth() - 1].function : caller;
}

[[noreturn]] void found_use_after_free(Address address, const char* action) {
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

[[noreturn]] void found_overflow(Address address, const char* action) {
  const HeapBlock& block = *heap_block_at(address);
  add_failure(action, {reinterpret_cast<void*>(address)});
  found_bug("NoOverflow", "heap overflow: byte %td of a block of %zu bytes",
            static_cast<std::ptrdiff_t>(address - block.start), block.size);
}

}  // namespace

void check_heap(Address start, std::size_t size, const char* action) {
  const Address end = start + std::min(size, layout::heap + layout::heap_size - start);
  for (Address at = start & ~(unit - 1); at < end; at += unit) {
    const std::uint8_t found = *mark_of(at);
    if (found == 0) continue;
    if (found == freed_mark) found_use_after_free(std::max(at, start), action);
    const Address limit = at + (found == gap_mark ? 0 : found);
    if (end > limit) found_overflow(std::max(limit, start), action);
  }
}

void* heap_allocate(std::size_t size, std::size_t alignment, Contents contents, Address caller) {
  if (size >= layout::heap_size || alignment >= layout::heap_size) return nullptr;
  const Address site = site_of(caller);
  if (site != 0 && scheduler.inject(scheduler.left.faults) != 0) {
    record(Role::notable, "gets no memory");
    return nullptr;
  }
  HeapBlock* block = site != 0 && alignment <= unit ? used_block(size, contents) : nullptr;
  if (block == nullptr) block = &fresh_block(size, std::max<std::size_t>(alignment, unit));
  *block = {block->start, size, site, nullptr, 0, quick_stack(), 0, 0, false, false};
  *mark_of(block->start + size) = size % unit != 0 ? size % unit : gap_mark;
  return reinterpret_cast<void*>(block->start);
}

void heap_free(void* memory) {
  HeapBlock& block = header_of(memory);
  if (block.start != address_of(memory)) {
    add_failure("frees", {memory});
    found_bug("NoMisuse", "free() was given an address that malloc() did not return");
  }
  if (block.is_freed) found_use_after_free(block.start, "frees");
  require_no_stack_in(block.start, block.size);
  access(memory, block.size, Touch::free);
  block.is_freed = true;
  block.freed_at = quick_stack();
  block.freed_by = self->id;
  block.freed_after = channel->result.event_count;
  mark(block.start, room_for(block.size), freed_mark);

  const Address first_page = round_up(block.start, heap_span);
  const Address last_page = (block.start + block.size) & ~(heap_span - 1);
  if (first_page < last_page) {
    madvise(reinterpret_cast<void*>(first_page), last_page - first_page, MADV_DONTNEED);
  }
  if (block.site == 0 || scheduler.threads().size() == 1) return;
  block.next = std::exchange(freed_by_size[room_for(block.size)], &block);
  if (scheduler.is_reusing()) scheduler.modify(reused_blocks);
}

std::size_t heap_size_of(const void* memory) { return header_of(memory).size; }

const List<HeapBlock*>& heap_blocks() { return blocks; }

const HeapBlock* heap_block_at(Address address) {
  const HeapBlock* nearest = nullptr;
  Address least = ~Address{0};
  for (unsigned index = is_in_heap(address) ? blocks.size() : 0; index-- != 0 && least != 0;) {
    const HeapBlock* const block = blocks[index];
    const Address end = block->start + room_for(block->size);
    const Address distance =
        address < block->start ? block->start - address : std::max(address + 1, end) - end;
    if (distance >= least) continue;
    nearest = block;
    least = distance;
  }
  return nearest;
}

}  // namespace ctlpool::check
