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
// The runtime has the first, so that its own needs move none of the program's.
constexpr Address small_span = Address{64} * 1024;
constexpr Address large_span = small_span * 1024;
constexpr Address large_spans = 33;

constexpr Address span_start(Address number) {
  const Address large = std::min(number, large_spans);
  return layout::heap + large * large_span + (number - large) * small_span;
}

constexpr Address shared_spans = span_start(max_threads + 1);
constinit Address next_span = shared_spans;
constinit Range runtime_span{};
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

/// What is left of a span, with room for `least`.
Range& span_for(Address least, bool is_runtimes) {
  Thread& thread = *self;
  Range& own = is_runtimes ? runtime_span : thread.own_span;
  const Address number = is_runtimes ? 0 : thread.id + 1;
  if (own.end == 0) own = {span_start(number), span_start(number + 1)};
  if (own.size() >= least) return own;
  if (thread.shared_span.size() >= least) return thread.shared_span;
  thread.history = mix(thread.history, next_span);
  thread.shared_span = {next_span, next_span + round_up(least, small_span)};
  next_span = thread.shared_span.end;
  if (!is_in_heap(next_span)) {
    give_up("a limit was passed: an execution may allocate 64 GiB in all, freed or not");
  }
  return thread.shared_span;
}

HeapBlock& fresh_block(std::size_t size, std::size_t alignment, bool is_runtimes) {
  Range& span = span_for(2 * sizeof(HeapBlock) + alignment + room_for(size), is_runtimes);
  const Address start = round_up(span.start + sizeof(HeapBlock), alignment);
  span.start = start + room_for(size);
  mark(start - sizeof(HeapBlock), sizeof(HeapBlock), gap_mark);
  mark(span.start, sizeof(HeapBlock), gap_mark);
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
  if (block == nullptr)
    block = &fresh_block(size, std::max<std::size_t>(alignment, unit), caller == 0);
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

  const Address first_page = round_up(block.start, small_span);
  const Address last_page = (block.start + block.size) & ~(small_span - 1);
  if (first_page < last_page && !is_resident) {
    madvise(reinterpret_cast<void*>(first_page), last_page - first_page, MADV_DONTNEED);
  }
  if (block.site == 0 || scheduler.threads().size() == 1) return;
  block.next = std::exchange(freed_by_size[room_for(block.size)], &block);
  if (scheduler.is_reusing()) scheduler.modify(reused_blocks);
}

std::size_t heap_size_of(const void* memory) { return header_of(memory).size; }

unsigned heap_part_count() { return scheduler.threads().size() + 2; }

Range heap_part(unsigned number) {
  if (number == heap_part_count() - 1) return {shared_spans, next_span};
  const Range left = number == 0 ? runtime_span : scheduler.threads()[number - 1]->own_span;
  return left.end == 0 ? left : Range{span_start(number), left.start + sizeof(HeapBlock)};
}

Range marks_of(Range part) {
  if (part.end == 0) return part;
  return {address_of(mark_of(part.start)), address_of(mark_of(part.end))};
}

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
