// SPDX-License-Identifier: MIT
#include "snapshot.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "../execution/heap.hpp"
#include "../execution/scheduler.hpp"

namespace ctlpool::check {
namespace {

/// The child touches no memory, and keeps no descriptor open. It dies with its parent.
pid_t fork_holder() {
  long result = -1;
#ifdef __x86_64__
  asm volatile(
      "syscall; test %%rax, %%rax; jnz 2f\n"
      "mov $157, %%eax; mov $1, %%edi; mov $9, %%esi; syscall\n"  // prctl(PR_SET_PDEATHSIG,
                                                                  // SIGKILL)
      "1: mov $34, %%eax; syscall; jmp 1b\n"                      // pause()
      "2:"
      : "=a"(result)
      : "0"(SYS_clone), "D"(CLONE_FILES), "S"(0)
      : "rcx", "r11", "memory");
#endif
  return static_cast<pid_t>(result);
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

}  // namespace

bool Snapshot::take() {
  constexpr int out_of_the_way = 512;
  const int file = open("/proc/self/pagemap", O_RDONLY);
  page_map_ = fcntl(file, F_DUPFD_CLOEXEC, out_of_the_way);
  close(file);
  if (page_map_ < 0 || !list_ranges()) return false;
  holder_ = fork_holder();
  return holder_ > 0;
}

// Each line begins as "7f00-7f80 rw-p".
bool Snapshot::list_ranges() {
  constexpr Address most_to_scan = 16 * layout::gibibyte;
  char* const text = reinterpret_cast<char*>(buffer_.data());
  const int file = open("/proc/self/maps", O_RDONLY);
  std::size_t size = 0;
  for (ssize_t more = 0; (more = read(file, text + size, sizeof buffer_ - 1 - size)) > 0;)
    size += static_cast<std::size_t>(more);
  close(file);
  if (size == 0 || size == sizeof buffer_ - 1) return false;
  text[size] = '\0';

  Address total = 0;
  for (char* at = text; *at != '\0'; at = std::strchr(at, '\n') + 1) {
    Range range{std::strtoul(at, &at, 16), std::strtoul(at + 1, &at, 16)};
    const bool is_ours = range.start >= layout::heap && range.end <= layout::stacks;
    if (at[2] != 'w' || is_ours) continue;
    if (at[4] == 's' && range.start - layout::channels >= layout::channels_size) return false;
    if (at[4] == 's') continue;
    if (self->stack_top - 1 - range.start < range.end - range.start)
      range.start = std::min(range.start, self->stack_bottom);  // it grows
    total += range.end - range.start;
    if (range_count_ == ranges_.size() || total > most_to_scan) return false;
    ranges_[range_count_++] = range;
  }
  return true;
}

bool Snapshot::has(Range range) const {
  return std::any_of(ranges_.begin(), ranges_.begin() + range_count_,
                     [=](Range one) { return one.start <= range.start && range.end <= one.end; });
}

bool Snapshot::find_written_pages() {
  if (page_faults() == faults_) return true;
  bool fits = scan(arena_in_use());
  for (unsigned index = 0; index < range_count_; ++index) fits = fits && scan(ranges_[index]);
  for (unsigned part = 0; part < heap_part_count(); ++part) {
    const Range range = heap_part(part);
    fits = fits && scan(range) && scan(marks_of(range));
  }
  faults_ = page_faults();
  return fits;
}

bool Snapshot::scan(Range range) {
  constexpr std::uint64_t own_or_swapped = std::uint64_t{1} << 56 | std::uint64_t{1} << 62;
  constexpr std::uint64_t of_a_file = std::uint64_t{1} << 61;
  const Address end = (range.end + page_size - 1) / page_size;
  for (Address page = range.start / page_size; page < end;) {
    const std::size_t count = std::min(end - page, buffer_.size());
    const std::size_t bytes = count * sizeof(std::uint64_t);
    const auto offset = static_cast<off_t>(page * sizeof(std::uint64_t));
    if (pread(page_map_, buffer_.data(), bytes, offset) != static_cast<ssize_t>(bytes))
      return false;
    for (const std::uint64_t entry : std::span(buffer_).first(count)) {
      const bool is_written = (entry & own_or_swapped) != 0 && (entry & of_a_file) == 0;
      if (is_written && !keep(page * page_size)) return false;
      ++page;
    }
  }
  return true;
}

bool Snapshot::keep(Address page) {
  std::size_t slot = mix(page, 0) >> 32;
  while (kept_[slot %= kept_.size()] != 0 && kept_[slot] != page) ++slot;
  if (std::exchange(kept_[slot], page) == page) return true;
  if (page_count_ == most_pages) return false;
  auto& copy = copies_[page_count_];
  const iovec to{copy.data(), page_size};
  const iovec from{reinterpret_cast<void*>(page), page_size};
  // The holder lacks a page by which the stack has grown.
  if (process_vm_readv(holder_, &to, 1, &from, 1, 0) < 0 && errno != EFAULT) return false;
  pages_[page_count_++] = {page, std::count(copy.begin(), copy.end(), 0) == page_size};
  return true;
}

void Snapshot::restore() const {
  const auto copy = REAL(memcpy);
  const auto fill = REAL(memset);
  for (unsigned index = 0; index < page_count_; ++index) {
    void* const page = reinterpret_cast<void*>(pages_[index].address);
    pages_[index].is_blank ? fill(page, 0, page_size) : copy(page, &copies_[index], page_size);
  }
}

}  // namespace ctlpool::check
