// SPDX-License-Identifier: MIT
// The system's own version of a function that the runtime replaces.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <type_traits>

namespace ctlpool::check {

template <std::size_t Size>
struct SymbolName {
  constexpr SymbolName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size];
};

template <SymbolName Name>
class NextSymbol {
 public:
  static void* address() {
    (void)found_at_load_;
    return address_ != nullptr ? address_ : find();
  }

 private:
  static void* find() { return address_ = dlsym(RTLD_NEXT, Name.text); }

  static inline void* address_ = nullptr;
  static inline void* const found_at_load_ = find();  // or each execution would look it up again
};

}  // namespace ctlpool::check

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define REAL_AS(type, symbol) \
  reinterpret_cast<std::add_pointer_t<type>>(::ctlpool::check::NextSymbol<symbol>::address())
// NOLINTEND(bugprone-macro-parentheses)
#define REAL(name) \
  reinterpret_cast<decltype(&::name)>(::ctlpool::check::NextSymbol<#name>::address())
