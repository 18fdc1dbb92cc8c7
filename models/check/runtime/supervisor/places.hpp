// SPDX-License-Identifier: MIT
// From call stacks to the user's lines.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "debug_info.hpp"

namespace ctlpool::check {

struct Place {
  std::vector<SourceLine> lines;  ///< Innermost first, without the standard library's.
  std::string library_call;       ///< What the first of them called, if it is a library function.
  bool is_bookkeeping = false;    ///< Within shared_ptr, or the library's own record of waiters.

  /// Within an installed library, or ctlpool. The steps of one such call make one row.
  bool is_folded = false;

  /// "in std::mutex::lock() at pool.hpp:12"
  [[nodiscard]] std::string text() const;
  [[nodiscard]] SourceLine line() const { return lines.empty() ? SourceLine{} : lines.front(); }
};

class Places {
 public:
  /// Looks up every stack in the channel that `wanted` names.
  Places(const Channel& shared, const std::vector<StackId>& wanted, bool unfolds = false);
  [[nodiscard]] Place at(StackId stack) const;

 private:
  bool unfolds_;
  std::vector<StackNode> stacks_;
  std::map<Address, std::vector<SourceLine>> lines_;  ///< Innermost first, if inlined.
};

}  // namespace ctlpool::check
