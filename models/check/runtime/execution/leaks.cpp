// SPDX-License-Identifier: MIT
#include "leaks.hpp"

#include <link.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "code.hpp"
#include "heap.hpp"
#include "scheduler.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

constinit List<Range> program_mappings;
constinit Range early_heap{};

class Marker {
 public:
  Marker() {
    for (HeapBlock* const block : heap_blocks()) {
      if (!block->is_freed) live_.push_back(block);
    }
    std::sort(live_.begin(), live_.end());
    unreached_ = live_.size();
    for (HeapBlock* const block : live_) {
      if (block->site == 0) reach(*block);
    }
  }

  [[nodiscard]] bool is_done() const { return unreached_ == 0; }
  [[nodiscard]] const List<HeapBlock*>& live() const { return live_; }

  /// With all that it leads to.
  void add_root(Address start, Address end) {
    read(start, end);
    while (to_read_ != nullptr && !is_done()) {
      const HeapBlock& block = *std::exchange(to_read_, to_read_->next);
      read(block.start, block.start + block.size);
    }
  }

  /// For memory that may be vast and untouched, or closed to reading.
  void add_mapping(Range range) {
    constexpr Address page = 4096;
    std::array<Address, page / sizeof(Address)> copy{};
    for (Address at = range.start & ~(page - 1); at < range.end && !is_done(); at += page) {
      unsigned char is_resident = 0;
      const iovec to{copy.data(), page};
      const iovec from{reinterpret_cast<void*>(at), page};
      if (mincore(from.iov_base, page, &is_resident) == 0 && (is_resident & 1) != 0 &&
          process_vm_readv(getpid(), &to, 1, &from, 1, 0) > 0) {
        add_root(address_of(copy.data()), address_of(copy.data()) + page);
      }
    }
  }

 private:
  void reach(HeapBlock& block) {
    if (std::exchange(block.is_reached, true)) return;
    block.next = std::exchange(to_read_, &block);
    --unreached_;
  }

  void read(Address start, Address end) {
    constexpr Address without_tag = (Address{1} << 47) - 1;
    start = (start + sizeof start - 1) & ~(sizeof start - 1);
    for (Address at = start; at + sizeof at <= end && !is_done(); at += sizeof at) {
      const Address value = *reinterpret_cast<const Address*>(at) & without_tag;
      if (!is_in_heap(value)) continue;
      HeapBlock** const after =
          std::upper_bound(live_.begin(), live_.end(), value,
                           [](Address one, const HeapBlock* block) { return one < block->start; });
      if (after != live_.begin() && value <= after[-1]->start + after[-1]->size) reach(*after[-1]);
    }
  }

  List<HeapBlock*> live_;
  HeapBlock* to_read_ = nullptr;
  unsigned unreached_ = 0;
};

int add_module(dl_phdr_info* module, std::size_t /*size*/, void* argument) {
  auto& marker = *static_cast<Marker*>(argument);
  for (const ElfW(Phdr) & part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    Address start = module->dlpi_addr + part.p_vaddr;
    if (part.p_type == PT_TLS) start = address_of(module->dlpi_tls_data);
    const bool is_data = part.p_type == PT_LOAD && (part.p_flags & PF_W) != 0;
    if (start != 0 && (part.p_type == PT_TLS || (is_data && author_of(start) != Author::checker)))
      marker.add_root(start, start + part.p_memsz);
  }
  return marker.is_done() ? 1 : 0;
}

void add_thread(Marker& marker, const Thread& thread) {
  constexpr Address control_block = 2304;  // glibc's, which has the values of keys
  if (!thread.joined)
    marker.add_root(address_of(&thread.returned), address_of(&thread.returned + 1));
  if (thread.finished) return;
  if (!thread.has_begun)
    marker.add_root(address_of(&thread.argument), address_of(&thread.argument + 1));
  // Another thread's thread_locals lie between its stack and its control block.
  const bool is_main = thread.id == 0;
  if (thread.has_on_stack(thread.paused_at))
    marker.add_root(thread.paused_at, is_main ? thread.stack_top : thread.handle);
  marker.add_root(thread.handle, thread.handle + control_block);
}

[[noreturn]] void found_leak(const HeapBlock& block) {
  Event event = describe(Role::failure, "leaks", {reinterpret_cast<void*>(block.start)});
  event.stack = block.allocated_at;
  add_finding(event);
  found_bug("NoLeak", "leak: nothing points to a block of %zu bytes, and other schedules lose none",
            block.size);
}

}  // namespace

void note_early_heap(Address start, Address end) { early_heap = {start, end}; }

void note_mapping(Address start, std::size_t size) {
  program_mappings.push_back({start, start + size});
}

void note_unmapping(Address start, std::size_t size) {
  Range* const found =
      std::find_if(program_mappings.begin(), program_mappings.end(),
                   [=](Range one) { return one.start == start && one.end <= start + size; });
  if (found != program_mappings.end()) program_mappings.erase(found);
}

void look_for_leaks() {
  const Plan& plan = channel->plan;
  if ((!plan.lists_leaks && plan.forbidden_leak == 0) || scheduler.threads().size() == 1) return;
  Marker marker;
  if (!marker.is_done()) dl_iterate_phdr(add_module, &marker);
  for (const Thread* const thread : scheduler.threads()) add_thread(marker, *thread);
  marker.add_root(early_heap.start, early_heap.end);
  for (const Range range : program_mappings) marker.add_mapping(range);

  Result& result = channel->result;
  for (const HeapBlock* const block : marker.live()) {
    if (block->is_reached) continue;
    if (block->site == plan.forbidden_leak) found_leak(*block);
    const auto known = std::span(result.leaks).first(result.leak_count);
    if (known.size() != result.leaks.size() &&
        std::count(known.begin(), known.end(), block->site) == 0)
      result.leaks[result.leak_count++] = block->site;
  }
}

}  // namespace ctlpool::check
