// SPDX-License-Identifier: MIT
// The only file that includes Relacy. It avoids <relacy/relacy.hpp>, whose macros replace `new`,
// `delete` and `assert`.

// Fibers switch by longjmp, which a fortified build takes for a corrupt stack.
#undef _FORTIFY_SOURCE
#define RL_DO_ASSERT 1

#include "relacy.hpp"

#include <cxxabi.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>
#include <ostream>

// clang-format off: each of Relacy's headers needs the ones above it.
#include <relacy/atomic.hpp>
#include <relacy/base.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/var.hpp>
// clang-format on

#include "observer.hpp"

// Relacy's replacements of `new` and `delete` are inline and lack the sized forms. Unless all are
// emitted here, the standard library frees with one allocator what was allocated by the other.
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { ::operator delete(memory); }
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept { ::operator delete(memory); }
[[gnu::used]] static void* (*const emit_new[])(std::size_t) = {&::operator new, &::operator new[] };
[[gnu::used]] static void (*const emit_delete[])(void*) noexcept = {&::operator delete,
                                                                    &::operator delete[] };

namespace ctlpool::model::detail::relacy {
namespace {

constexpr auto fibers = static_cast<rl::thread_id_t>(max_threads);

Driver* active_driver = nullptr;
unsigned next_thread = 0;
const rl::debug_info nowhere;

/// Stands in for Relacy's schedulers, which treat blocking as a fairness yield and so skip
/// schedules whenever a thread slot is unused.
struct Scheduler {
  struct shared_context_t {};
  Scheduler(rl::test_params& /*params*/, shared_context_t& /*shared*/, rl::thread_id_t /*spare*/) {}

  static rl::thread_id_t iteration_begin(rl::iteration_t /*number*/) {
    active_driver->begin_execution();
    return 0;
  }
  static bool iteration_end() {
    const Untracked untracked;
    return !active_driver->end_execution();
  }
  static rl::thread_id_t schedule(rl::unpark_reason& /*reason*/, unsigned /*yield*/) {
    return static_cast<rl::thread_id_t>(next_thread);
  }
  static rl::thread_finish_result thread_finished() {
    return next_thread == no_thread ? rl::thread_finish_result_last
                                    : rl::thread_finish_result_normal;
  }
  /// The other question is whether freed memory is held back from reuse, and 0 says yes.
  static unsigned rand(unsigned /*limit*/, rl::sched_type question) {
    return question == rl::sched_type_atomic_load && active_driver->read_older() ? 1 : 0;
  }

  // Relacy's context needs these to compile. Blocking and replay are the driver's.
  static bool park_current_thread(bool /*timed*/, bool /*spurious*/) { std::abort(); }
  static void unpark_thread(rl::thread_id_t /*thread*/, bool /*now*/) { std::abort(); }
  static rl::thread_id_t create_thread() { std::abort(); }
  static rl::iteration_t iteration_count() { return 1; }
  static void get_state(std::ostream& /*out*/) {}
  static void set_state(std::istream& /*in*/) {}
};

struct Suite : rl::test_suite<Suite, fibers> {
  static void thread(unsigned index) {
    const rl::preemption_disabler only_by_switch_to(rl::ctx());
    next_thread = active_driver->run_thread(index);
  }
};

/// The Itanium ABI's record of the exceptions that a thread is throwing and handling. Fibers would
/// share one, and `throw;` could then rethrow another fiber's exception.
struct ExceptionState {
  void* caught = nullptr;
  unsigned uncaught = 0;
};
ExceptionState* exception_state = nullptr;

struct ContextAccess : rl::context {
  static int& untracked_depth() { return rl::ctx().*(&ContextAccess::disable_alloc_); }
};

/// Built in place and never unwound, since an abandoned execution destroys nothing.
template <class T>
class Slots {
 public:
  void create(unsigned slot) { new (storage_[slot].bytes) T(); }
  T& operator[](unsigned slot) { return *std::launder(reinterpret_cast<T*>(storage_[slot].bytes)); }

 private:
  struct Storage {
    alignas(T) unsigned char bytes[sizeof(T)];
  };
  std::array<Storage, max_objects> storage_;
};

/// Calls name it, which spares them the virtual dispatch: every operation makes one.
using Cell = rl::var_data_impl<fibers>;

Slots<rl::atomic<std::uint64_t>> atomics;
Slots<Cell> cells;
Slots<rl::sync_var<fibers>> edges;

rl::thread_info_base& running_fiber() { return *rl::ctx().threadx_; }

rl::memory_order translate(std::memory_order order) {
  switch (order) {
    case std::memory_order_relaxed:
      return rl::mo_relaxed;
    case std::memory_order_consume:
    case std::memory_order_acquire:
      return rl::mo_acquire;
    case std::memory_order_release:
      return rl::mo_release;
    case std::memory_order_acq_rel:
      return rl::mo_acq_rel;
    default:
      return rl::mo_seq_cst;
  }
}

}  // namespace

Ending run(Driver& driver) {
  active_driver = &driver;
  exception_state = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
  const ExceptionState callers = std::exchange(*exception_state, {});

  std::ostream silent(nullptr);
  rl::test_params params;
  params.output_stream = &silent;
  params.progress_stream = &silent;
  params.execution_depth_limit = std::numeric_limits<unsigned>::max();
  params.search_type = rl::sched_random;  // lets a load be two stores old, and not just one
  const rl::test_result_e result = rl::run_test<Suite, Scheduler>(params, silent, false);

  *exception_state = callers;
  switch (result) {
    case rl::test_result_success:
      return Ending::finished;
    case rl::test_result_memory_leak:
    case rl::test_result_resource_leak:
      return Ending::leak;
    case rl::test_result_double_free:
      return Ending::bad_free;
    default:
      return Ending::abandoned;
  }
}

void switch_to(unsigned thread) noexcept {
  const ExceptionState mine = std::exchange(*exception_state, {});
  next_thread = thread;
  rl::context& context = rl::ctx();
  context.enable_preemption();
  context.sched();
  context.disable_preemption();
  *exception_state = mine;
}

void abandon() noexcept {
  ContextAccess::untracked_depth() = 1;
  rl::ctx().fail_test("", rl::test_result_user_assert_failed, nowhere);
  std::abort();
}

void create_atomic(unsigned slot, std::uint64_t initial) noexcept {
  atomics.create(slot);
  atomics[slot].store(initial, rl::mo_relaxed, nowhere);
}
void destroy_atomic(unsigned slot) noexcept { atomics[slot].~atomic(); }

std::uint64_t load(unsigned slot, std::memory_order order) noexcept {
  return atomics[slot].load(translate(order), nowhere);
}
void store(unsigned slot, std::uint64_t value, std::memory_order order) noexcept {
  atomics[slot].store(value, translate(order), nowhere);
}
void exchange(unsigned slot, std::uint64_t value, std::memory_order order) noexcept {
  atomics[slot].exchange(value, translate(order), nowhere);
}
void fail_exchange(unsigned slot, std::memory_order order) noexcept {
  std::uint64_t other = ~atomics[slot].debug_value();
  atomics[slot].compare_exchange_strong(other, 0, translate(order), nowhere);
}
void end_stale_reads() noexcept {
  running_fiber().last_yield_ = running_fiber().own_acq_rel_order_;
}

void create_cell(unsigned slot) noexcept {
  cells.create(slot);
  cells[slot].Cell::init(running_fiber());
}
bool read_cell(unsigned slot) noexcept { return cells[slot].Cell::load(running_fiber()); }
bool write_cell(unsigned slot) noexcept { return cells[slot].Cell::store(running_fiber()); }

Rival rival_for_cell(unsigned slot) noexcept {
  Rival rival{};
  for (unsigned thread = 0; thread < max_threads; ++thread) {
    const rl::timestamp_t known = running_fiber().acq_rel_order_[thread];
    if (known < cells[slot].store_acq_rel_timestamp_[thread]) return {thread, true};
    if (known < cells[slot].load_acq_rel_timestamp_[thread]) rival = {thread, false};
  }
  return rival;
}

void create_edge(unsigned slot) noexcept { edges.create(slot); }
void release(unsigned slot) noexcept { edges[slot].release(&running_fiber()); }
void acquire(unsigned slot) noexcept { edges[slot].acquire(&running_fiber()); }

}  // namespace ctlpool::model::detail::relacy

namespace ctlpool::model {

Untracked::Untracked() noexcept {
  if (rl::is_ctx()) ++detail::relacy::ContextAccess::untracked_depth();
}
Untracked::~Untracked() {
  if (rl::is_ctx()) --detail::relacy::ContextAccess::untracked_depth();
}

}  // namespace ctlpool::model
