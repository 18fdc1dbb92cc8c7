// SPDX-License-Identifier: MIT
// The process's memory at one moment, and the way back to it.
//
// A forked child that never runs holds the pages. One that this process has written since is then
// its own, which /proc/self/pagemap shows. That is read only after a page fault, so the usual
// restore is a copy of the same few pages and one system call.
#pragma once

#include <array>
#include <cstddef>

#include "../execution/arena.hpp"

namespace ctlpool::check {

/// It lives at layout::snapshot, which it does not restore, and so must its caller's stack.
class Snapshot {
 public:
  /// False if the system does not allow it.
  [[nodiscard]] bool take();
  /// False if too much has been written.
  [[nodiscard]] bool find_written_pages();
  void restore() const;
  /// Whether all of it could be written when the snapshot was taken.
  [[nodiscard]] bool has(Range range) const;

 private:
  static constexpr Address page_size = 4096;
  static constexpr unsigned most_pages = 8192;

  struct Page {
    Address address;
    bool is_blank;
  };

  bool list_ranges();
  bool scan(Range range);
  bool keep(Address page);

  pid_t holder_;
  int page_map_;
  long faults_;
  unsigned range_count_;
  unsigned page_count_;
  std::array<Range, 1024> ranges_;
  std::array<Page, most_pages> pages_;
  std::array<Address, std::size_t{2} * most_pages> kept_;  ///< The same, as a hash set.
  std::array<std::uint64_t, 16384> buffer_;
  alignas(page_size) std::array<std::array<char, page_size>, most_pages> copies_;
};

}  // namespace ctlpool::check
