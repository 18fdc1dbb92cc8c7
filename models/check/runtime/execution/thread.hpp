// SPDX-License-Identifier: MIT
// A thread of the program: a real one that runs only while it holds its baton, or else a fiber.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <csignal>

#include "call_stack.hpp"
#include "cause.hpp"
#include "fibers.hpp"
#include "graph_steps.hpp"
#include "spin.hpp"
#include "vector_clock.hpp"

namespace ctlpool::check {

struct SyncObject;
struct Wait;

struct Signal {
  int number;
  int code;
  sigval value;
};

/// Bit n - 1 stands for signal n, as in the kernel.
using SignalSet = std::uint64_t;

enum class Rest : std::uint8_t {
  none,
  spinning,  ///< Until something that it reads changes, or no other thread can run.
  tired,     ///< It has run for long without waiting, and others go first.
};

struct Thread {
  unsigned id = 0;
  pid_t system_id = 0;
  Baton baton;
  Context context;
  bool own_flag = true;
  /// The kernel reads it too: if so, it hands each system call back. Fibers share the main
  /// thread's.
  bool* in_program = &own_flag;
  Address pc = 0;  ///< From where the program last called the runtime.
  CallStack calls;
  Address stack_bottom = 0;
  Address stack_top = 0;
  Address paused_at = 0;  ///< Its stack is in use from here up.

  // For the scheduler.
  Wait* wait = nullptr;  ///< What its next step needs.
  Rest rest = Rest::none;
  bool just_resumed = true;
  bool has_begun = false;
  bool finished = false;
  unsigned turn_steps = 0;  ///< Its steps since it last waited or gave way, spins apart.
  unsigned spin_steps = 0;  ///< The same, within a spin.
  unsigned pauses = 0;      ///< Its yields and timed waits.
  unsigned decisions = 0;
  std::uint64_t last_ran = 0;  ///< In the execution's steps.
  unsigned accesses = 0;       ///< Plain ones, since its last step.
  std::uint64_t site = 0;      ///< A hash of the call stack of its next step.
  std::uint64_t history = 0;   ///< A hash of its steps, and of all that they depended on.
  std::uint64_t written = 0;   ///< A hash of its plain writes since it last published any.
  Address last_write = 0;      ///< Not in that hash yet.
  std::size_t last_write_size = 0;
  std::uint64_t next_object = 0;  ///< Its next step's, as in a Footprint.
  Nanoseconds time = 0;           ///< No later reading of the clock is below it.
  Spin spin;
  StackId waiting_at = 0;
  GraphThread graph;

  // For the memory model.
  VectorClock clock;
  VectorClock fence_released;  ///< Its clock at its last release fence.
  VectorClock fence_acquires;  ///< What its next acquire fence will add.
  VectorClock told;            ///< By the call that has ended its wait.
  Nanoseconds told_time = 0;
  unsigned unchecked = 0;  ///< While not 0, its accesses are in no race.
  Range own_span{};        ///< What is left of each, in the heap.
  Range shared_span{};
  Address lent_from = ~Address{0};  ///< The part of its stack that other threads have touched.
  Address lent_to = 0;

  // For annotations.
  std::uint64_t operations = 0;  ///< On atomics and locks.
  std::uint64_t operations_before_lock = 0;
  const Cause* last_cause = nullptr;
  VectorClock claimed;              ///< What it has said that it acquires, and its atomics do not.
  SyncObject* announced = nullptr;  ///< What it has said that it releases, until its next write.

  // For signals and cancellation.
  SignalSet blocked = 0;
  SignalSet accepted = 0;  ///< By the sigwait that it is in.
  List<Signal> pending;
  bool is_cancelled = false;
  bool may_be_cancelled = true;
  bool cancels_at_once = false;

  // For pthreads.
  pthread_t handle{};
  void* (*routine)(void*) = nullptr;
  void* argument = nullptr;
  void* returned = nullptr;
  Cause ending;
  bool joinable = true;
  bool joined = false;
  bool is_released = false;    ///< It is joined or detached.
  bool has_own_stack = false;  ///< From the program.
  bool is_reaped = false;      ///< The real thread has exited.
  std::size_t stack_size = 0;
  List<const volatile void*> read_locks;
  List<Cause*> robust_mutexes;  ///< Which its end gives up.
  unsigned key_rounds = 0;
  cpu_set_t affinity{};

  [[nodiscard]] bool has_on_stack(Address address) const {
    return address >= stack_bottom && address < stack_top;
  }

  void acquire(const VectorClock& from) { clock.join(from); }
  void release(VectorClock& into) {
    into.join(clock);
    clock.set(id, clock[id] + 1);
  }
};

/// Null outside an execution.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Thread* self = nullptr;
/// Null outside an execution, too.
inline constinit Channel* channel = nullptr;

/// Spans a call from the program. False for a call by the supervisor or by the runtime itself.
class Entry {
 public:
  explicit Entry(void* pc) : thread_(self != nullptr && *self->in_program ? self : nullptr) {
    if (thread_ == nullptr) return;
    *thread_->in_program = false;
    thread_->pc = reinterpret_cast<Address>(pc);
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() {
    if (thread_ != nullptr) *thread_->in_program = true;
  }
  explicit operator bool() const { return thread_ != nullptr; }

 private:
  Thread* thread_;
};

inline Address address_of(const volatile void* object) { return reinterpret_cast<Address>(object); }

}  // namespace ctlpool::check
