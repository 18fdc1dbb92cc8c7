// SPDX-License-Identifier: MIT
// What libstdc++.so and libc++.so do with no instrumentation, where that would seem to be a race,
// or would hide one.
#include "cpp_library.hpp"

#include <algorithm>
#include <iostream>

#include "../execution/atomics.hpp"
#include "locks.hpp"
#include "touches.hpp"

namespace ctlpool::check {
namespace {

const std::array<const void*, 4> standard_streams{&std::cin, &std::cout, &std::cerr, &std::clog};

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

void uses_stream(Register stream) {
  if (std::count(standard_streams.begin(), standard_streams.end(), text_at(stream)) == 0)
    writes(stream, 1);
}

void updates(const void* atomic, std::size_t size) {
  before_unseen({atomic, size}, Unseen::update);
}

#ifndef _LIBCPP_VERSION
/// libstdc++'s note of a promise that is to be made ready at its thread's end.
struct AtThreadExit {
  void* next;
  void (*make_ready)(AtThreadExit*);
  const char* state;
  const char* counts;
};

constinit decltype(AtThreadExit::make_ready) real_make_ready = nullptr;

void make_ready(AtThreadExit* note) {
  if (const Entry entry{nullptr}) {
    updates(note->counts + sizeof(void*), sizeof(int));
    updates(note->state + 2 * sizeof(void*), sizeof(int));
  }
  const Unchecked unchecked;
  real_make_ready(note);
}
#endif

}  // namespace

// The standard allows threads to share these, and inline code sets their width.
void allow_sharing_of_standard_streams() {
  for (const void* const stream : standard_streams) allow_races_on(stream, sizeof std::cout);
}

// Threads share exceptions, and their messages, by reference counts. So the last owner's clean-up
// would seem to race with the other owners.
#define DROPS_A_REFERENCE(name)          \
  REPLACE(void, name, void* object) {    \
    const Unchecked unchecked;           \
    REAL_AS(void(void*), #name)(object); \
  }
DROPS_A_REFERENCE(__cxa_end_catch)
DROPS_A_REFERENCE(_ZNSt13runtime_errorD1Ev)
DROPS_A_REFERENCE(_ZNSt13runtime_errorD2Ev)
DROPS_A_REFERENCE(_ZNSt11logic_errorD1Ev)
DROPS_A_REFERENCE(_ZNSt11logic_errorD2Ev)

// Each operation on a stream begins by making a sentry, which stands for its writes to the stream.
#ifdef _LIBCPP_VERSION
DROPS_A_REFERENCE(__cxa_decrement_exception_refcount)
BEFORE(_ZNSt3__113basic_ostreamIcNS_11char_traitsIcEEE6sentryC1ERS3_, uses_stream(b))
BEFORE(_ZNSt3__113basic_istreamIcNS_11char_traitsIcEEE6sentryC1ERS3_b, uses_stream(b))

// weak_ptr's lock and release, on the counts that follow the table of virtual functions.
BEFORE(_ZNSt3__119__shared_weak_count4lockEv, updates(text_at(a) + sizeof(void*), sizeof(long)))
BEFORE(_ZNSt3__119__shared_weak_count14__release_weakEv,
       updates(text_at(a) + sizeof(void*) + sizeof(long), sizeof(long)))

// std::barrier counts arrivals in a tree of its own.
BEFORE(_ZNSt3__131__arrive_barrier_algorithm_baseEPNS_24__barrier_algorithm_baseEh,
       updates(text_at(a), 1))
#else
DROPS_A_REFERENCE(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)
BEFORE(_ZNSo6sentryC1ERSo, uses_stream(b))
BEFORE(_ZNSi6sentryC1ERSib, uses_stream(b))

AFTER(_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv,
      real_make_ready = std::exchange(reinterpret_cast<AtThreadExit*>(a)->make_ready, make_ready))
#endif

}  // namespace ctlpool::check
