// SPDX-License-Identifier: MIT
// Threads share exceptions, and their messages, by reference counts inside libstdc++.so, where
// nothing is instrumented. So the last owner's clean-up would seem to race with the other owners.
#include "replace.hpp"

namespace ctlpool::check {
namespace {

class Unchecked {
 public:
  Unchecked() {
    if (self != nullptr) ++self->unchecked;
  }
  Unchecked(const Unchecked&) = delete;
  Unchecked& operator=(const Unchecked&) = delete;
  ~Unchecked() {
    if (self != nullptr) --self->unchecked;
  }
};

}  // namespace

REPLACE(void, __cxa_end_catch, void) {
  const Unchecked unchecked;
  REAL_AS(void(), "__cxa_end_catch")();
}

#define DROPS_A_REFERENCE(name)          \
  REPLACE(void, name, void* object) {    \
    const Unchecked unchecked;           \
    REAL_AS(void(void*), #name)(object); \
  }
DROPS_A_REFERENCE(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)
DROPS_A_REFERENCE(_ZNSt13runtime_errorD1Ev)
DROPS_A_REFERENCE(_ZNSt13runtime_errorD2Ev)
DROPS_A_REFERENCE(_ZNSt11logic_errorD1Ev)
DROPS_A_REFERENCE(_ZNSt11logic_errorD2Ev)
DROPS_A_REFERENCE(__cxa_decrement_exception_refcount)  // libc++'s

}  // namespace ctlpool::check
