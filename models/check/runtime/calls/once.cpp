// SPDX-License-Identifier: MIT
// pthread_once, and the guards of static locals. Their states are laid out as in glibc and the
// C++ ABI, since some were set before the execution began.
#include <cstdint>

#include "../execution/atomics.hpp"
#include "locks.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

constexpr int not_begun = 0;
constexpr int in_progress = 1;
constexpr int once_done = 2;

/// Waits while another thread is at it. True if it falls to the caller.
template <class IsBusy, class IsDone>
bool claim(const void* flag, const IsBusy& is_busy, const IsDone& is_done) {
  if (is_in_graph && is_done() && !is_busy() && self->clock.includes(use(flag).released))
    return false;
  if (is_in_graph || !is_done())
    (void)await_free({"waits for the initialisation of", flag}, [&] { return !is_busy(); });
  SyncObject& object = use(flag);
  self->acquire(object.released);
  is_done() ? scheduler.depend_on(*object.cause) : scheduler.modify(*object.cause);
  return !is_done();
}

/// In the graph search it is a step, so the flag is to change afterwards.
void settle(const void* flag) {
  if (is_in_graph) scheduler.step({.cause = sync_object(flag).cause});
  SyncObject& object = use(flag);
  self->release(object.released);
  scheduler.modify(*object.cause);
}

/// Also ends an attempt that throws.
struct Attempt {
  ~Attempt() {
    const Entry entry(pc);
    settle(flag);
    *flag = state;
  }
  pthread_once_t* flag;
  void* pc;
  int state = not_begun;
};

}  // namespace

REPLACE(int, pthread_once, pthread_once_t* flag, void (*initialise)()) {
  {
    ENTER_OR_FORWARD(pthread_once, flag, initialise);
    if (!claim(
            flag, [=] { return *flag == in_progress; }, [=] { return *flag == once_done; }))
      return 0;
    *flag = in_progress;
  }
  Attempt attempt{flag, CALLER};
  initialise();
  attempt.state = once_done;
  return 0;
}

#ifdef _LIBCPP_VERSION
// std::call_once, whose inline part reads the flag with an acquire load.
REPLACE(void, _ZNSt3__111__call_onceERVmPvPFvS2_E, unsigned long* flag, void* argument,
        void (*initialise)(void*)) {
  struct Ending {
    ~Ending() {
      const Entry entry(pc);
      publish({flag, sizeof *flag}, state);
      settle(flag);
    }
    unsigned long* flag;
    void* pc;
    unsigned long state = 0;
  };
  {
    ENTER_OR_FORWARD(_ZNSt3__111__call_onceERVmPvPFvS2_E, flag, argument, initialise);
    if (!claim(
            flag, [=] { return *flag == 1; }, [=] { return *flag == ~0UL; }))
      return;
    *flag = 1;
  }
  Ending ending{flag, CALLER};
  initialise(argument);
  ending.state = ~0UL;
}
#endif

// A guard's first byte says that it is done, and the program reads it with an acquire load.
REPLACE(int, __cxa_guard_acquire, std::uint8_t* guard) {
  ENTER_OR_FORWARD(__cxa_guard_acquire, guard);
  if (!claim(
          guard, [=] { return guard[1] != 0; }, [=] { return guard[0] != 0; }))
    return 0;
  guard[1] = 1;
  return 1;
}
REPLACE(void, __cxa_guard_release, std::uint8_t* guard) {
  ENTER_OR_FORWARD(__cxa_guard_release, guard);
  publish({guard, 1}, 1);
  settle(guard);
  guard[1] = 0;
}
REPLACE(void, __cxa_guard_abort, std::uint8_t* guard) {
  ENTER_OR_FORWARD(__cxa_guard_abort, guard);
  settle(guard);
  guard[1] = 0;
}

}  // namespace ctlpool::check
