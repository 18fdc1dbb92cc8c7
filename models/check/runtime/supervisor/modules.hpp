// SPDX-License-Identifier: MIT
// The program and its libraries. An execution has them where the supervisor has them.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "../execution/code.hpp"

namespace ctlpool::check {

struct Module {
  Author author = Author::checker;
  std::string path;
  Address base = 0;
  std::string symbol{};  ///< The exported function at the address that was asked about, if any.
  std::vector<std::string> imports{};

  /// The program itself, or a library that is not the system's.
  [[nodiscard]] bool is_users() const { return author <= Author::prebuilt; }
  [[nodiscard]] std::string name() const { return path.substr(path.rfind('/') + 1); }
};

/// With no imports, and so without telling a prebuilt library from the program.
[[nodiscard]] Module module_at(Address address);
/// All of them, as they were at the first call. That also fills in `mappings`.
[[nodiscard]] const std::deque<Module>& loaded_modules();

}  // namespace ctlpool::check
