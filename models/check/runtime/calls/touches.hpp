// SPDX-License-Identifier: MIT
// For the tables of what the C library reads and writes on its caller's behalf.
#pragma once

#include <cstring>

#include "../execution/shadow.hpp"
#include "replace.hpp"

namespace ctlpool::check {

/// Any argument or result that is passed in an integer register.
using Register = long;

inline const char* text_at(Register text) { return reinterpret_cast<const char*>(text); }

inline void reads(Register memory, Register size) {
  if (memory != 0 && size > 0) access(text_at(memory), static_cast<std::size_t>(size), Touch::read);
}
inline void writes(Register memory, Register size) {
  if (memory != 0 && size > 0)
    access(text_at(memory), static_cast<std::size_t>(size), Touch::write);
}

/// With its terminator, if that is within `most`.
inline Register size_of_text(Register text, Register most = -1) {
  if (text == 0) return 0;
  const std::size_t length = REAL(strnlen)(text_at(text), static_cast<std::size_t>(most));
  return static_cast<Register>(std::min(length + 1, static_cast<std::size_t>(most)));
}
inline void reads_text(Register text, Register most = -1) { reads(text, size_of_text(text, most)); }
inline void writes_text(Register text, Register most = -1) {
  writes(text, size_of_text(text, most));
}

}  // namespace ctlpool::check

/// `before` and `after` are expressions in the arguments a to f, and `after` also in `result`. It
/// passes on whatever is in the six registers, whichever of them are in use.
#define TOUCHES(name, before, after)                                                     \
  REPLACE(Register, name, Register a, Register b, Register c, Register d, Register e,    \
          Register f) {                                                                  \
    if (const Entry entry{CALLER}) (before);                                             \
    const Register result = REAL_AS(decltype(replaced_##name), #name)(a, b, c, d, e, f); \
    if (const Entry entry{CALLER}) (after);                                              \
    return result;                                                                       \
  }
#define BEFORE(name, before) TOUCHES(name, before, void())
#define AFTER(name, after) TOUCHES(name, void(), after)
