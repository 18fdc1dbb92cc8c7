// SPDX-License-Identifier: MIT
// OpenMP, as g++ emits it: in place of libgomp, whose atomics the checker could not see. It is
// built on the calls that the runtime replaces, and orders no more than OpenMP promises.
#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "../execution/atomics.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

using Index = unsigned long long;

/// A loop, a set of sections or a single. With `nowait`, threads may be in different ones.
struct Construct {
  Construct* next = nullptr;
  Index first = 0;
  Index step = 1;
  Index count = 0;
  Index chunk = 1;
  Index taken = 0;
  Index in_order = 0;  ///< How many iterations are past their ordered part.
  bool is_ordered = false;
};

struct Team {
  void (*body)(void*) = nullptr;
  void* data = nullptr;
  unsigned size = 1;
  pthread_barrier_t barrier{};
  pthread_mutex_t order_mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t order_changed = PTHREAD_COND_INITIALIZER;
  Construct start{};
  int turn = 0;  ///< Each use of a construct is a relaxed update of this.
  void* copied = nullptr;
};

struct Member {
  Team* team = nullptr;
  unsigned number = 0;
  unsigned level = 0;
  bool is_in_parallel = false;
  Construct* construct = nullptr;
  Index chunk_start = 0;
  Index chunk_end = 0;
};

/// It lasts, since threadprivate variables do.
struct Worker {
  Worker* next = nullptr;
  sem_t has_work{};
  Member member{};
};

constinit thread_local Member member;
constinit thread_local Worker* workers = nullptr;
constinit thread_local int wanted_threads = 0;
constinit pthread_mutex_t critical_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit pthread_mutex_t atomic_mutex = PTHREAD_MUTEX_INITIALIZER;

/// Never freed, and neither a leak nor a place for --faults.
template <class T>
T* make() {
  return new (std::malloc(sizeof(T))) T;
}

Team& own_team() {
  if (member.team == nullptr) {
    member.team = make<Team>();
    member.construct = &member.team->start;
  }
  return *member.team;
}

void meet() {
  if (own_team().size > 1) pthread_barrier_wait(&member.team->barrier);
}

void take_turn(void* pc) {
  const Update add = [](Bits old, Bits more) { return old + more; };
  if (own_team().size > 1)
    atomic_update({&member.team->turn, sizeof(int)}, add, 1, Order::relaxed, pc);
}

void* serve(void* argument) {
  for (auto& worker = *static_cast<Worker*>(argument);;) {
    if (sem_wait(&worker.has_work) != 0) continue;
    member = worker.member;
    member.team->body(member.team->data);
    meet();
  }
}

unsigned usual_threads() {
  const char* const given = REAL(getenv)("OMP_NUM_THREADS");
  const int wanted = wanted_threads != 0 ? wanted_threads : given != nullptr ? std::atoi(given) : 0;
  return wanted > 0           ? static_cast<unsigned>(wanted)
         : channel != nullptr ? channel->plan.rules.cpus
                              : 1;
}

/// A nested region has one thread, as is libgomp's default.
void run_region(void (*body)(void*), void* data, unsigned threads, const Construct& start = {}) {
  Team& team = *make<Team>();
  team.body = body;
  team.data = data;
  team.size = member.is_in_parallel ? 1 : threads != 0 ? threads : usual_threads();
  team.start = start;
  pthread_barrier_init(&team.barrier, nullptr, team.size);
  const Member outer = member;
  member = {&team, 0, outer.level + 1, outer.is_in_parallel || team.size > 1, &team.start};
  Worker** worker = &workers;
  for (unsigned number = 1; number < team.size; ++number, worker = &(*worker)->next) {
    if (*worker == nullptr) {
      *worker = make<Worker>();
      sem_init(&(*worker)->has_work, 0, 0);
      for (pthread_t thread{}; pthread_create(&thread, nullptr, serve, *worker) != 0;) continue;
    }
    (*worker)->member = member;
    (*worker)->member.number = number;
    sem_post(&(*worker)->has_work);
  }
  body(data);
  meet();
  member = outer;
}

Construct loop_of(bool rises, Index first, Index last, Index step, Index chunk, bool is_empty,
                  bool is_ordered = false) {
  const Index span = rises ? last - first : first - last;
  const Index stride = rises ? step : -step;
  return {.first = first,
          .step = step,
          .count = is_empty ? 0 : (span - 1) / stride + 1,
          .chunk = std::max(chunk, Index{1}),
          .is_ordered = is_ordered};
}

Construct signed_loop(long first, long last, long step, long chunk, bool is_ordered = false) {
  return loop_of(step > 0, static_cast<Index>(first), static_cast<Index>(last),
                 static_cast<Index>(step), static_cast<Index>(chunk),
                 step > 0 ? first >= last : first <= last, is_ordered);
}

/// The first to come makes it.
void enter(const Construct& construct, void* pc) {
  take_turn(pc);
  if (member.construct->next == nullptr) *(member.construct->next = make<Construct>()) = construct;
  member.construct = member.construct->next;
  member.chunk_start = member.chunk_end = 0;
}

/// Waits until all earlier iterations are past their ordered part, and then says `then` are.
void await_order(Index then) {
  Team& team = own_team();
  pthread_mutex_lock(&team.order_mutex);
  while (member.construct->in_order != member.chunk_start)
    pthread_cond_wait(&team.order_changed, &team.order_mutex);
  member.construct->in_order = then;
  pthread_cond_broadcast(&team.order_changed);
  pthread_mutex_unlock(&team.order_mutex);
}

/// Any schedule that is left to the library is taken for a dynamic one.
template <class T>
bool next_chunk(T* first, T* last, void* pc) {
  Construct& loop = *member.construct;
  if (loop.is_ordered && member.chunk_start != member.chunk_end) await_order(member.chunk_end);
  take_turn(pc);
  member.chunk_start = loop.taken;
  member.chunk_end = loop.taken += std::min(loop.chunk, loop.count - loop.taken);
  *first = static_cast<T>(loop.first + member.chunk_start * loop.step);
  *last = static_cast<T>(loop.first + member.chunk_end * loop.step);
  return member.chunk_start != member.chunk_end;
}

unsigned next_section(void* pc) {
  unsigned number = 0;
  unsigned end = 0;
  return next_chunk(&number, &end, pc) ? number : 0;
}

bool is_first_at_single(void* pc) {
  enter({}, pc);
  return member.construct->taken++ == 0;
}

pthread_mutex_t* make_mutex(int kind) {
  pthread_mutex_t* const mutex = make<pthread_mutex_t>();
  *mutex = {};
  mutex->__data.__kind = kind;
  return mutex;
}

/// A lock of OpenMP's has room for only 4 bytes, so it is a spin lock, which the runtime makes
/// wait.
pthread_spinlock_t* as_lock(void* lock) { return static_cast<pthread_spinlock_t*>(lock); }

}  // namespace

REPLACE(void, GOMP_parallel, void (*body)(void*), void* data, unsigned threads) {
  run_region(body, data, threads);
}
REPLACE(void, GOMP_barrier, void) { meet(); }
REPLACE(void, GOMP_critical_start, void) { pthread_mutex_lock(&critical_mutex); }
REPLACE(void, GOMP_critical_end, void) { pthread_mutex_unlock(&critical_mutex); }
REPLACE(void, GOMP_critical_name_start, void* name) { pthread_spin_lock(as_lock(name)); }
REPLACE(void, GOMP_critical_name_end, void* name) { pthread_spin_unlock(as_lock(name)); }
REPLACE(void, GOMP_atomic_start, void) { pthread_mutex_lock(&atomic_mutex); }
REPLACE(void, GOMP_atomic_end, void) { pthread_mutex_unlock(&atomic_mutex); }

REPLACE(bool, GOMP_single_start, void) { return is_first_at_single(CALLER); }
REPLACE(void*, GOMP_single_copy_start, void) {
  if (is_first_at_single(CALLER)) return nullptr;
  meet();
  return member.team->copied;
}
REPLACE(void, GOMP_single_copy_end, void* data) {
  own_team().copied = data;
  meet();
}

/// What follows `step` is the chunk's size with a comma, or nothing.
#define LOOP(kind, is_ordered, chunk, ...)                                                     \
  REPLACE(bool, GOMP_loop_##kind##_start, long first, long last, long step,                    \
          __VA_OPT__(long __VA_ARGS__, ) long* from, long* to) {                               \
    enter(signed_loop(first, last, step, chunk, is_ordered), CALLER);                          \
    return next_chunk(from, to, CALLER);                                                       \
  }                                                                                            \
  REPLACE(bool, GOMP_loop_ull_##kind##_start, bool rises, Index first, Index last, Index step, \
          __VA_OPT__(Index __VA_ARGS__, ) Index* from, Index* to) {                            \
    enter(loop_of(rises, first, last, step, chunk, rises ? first >= last : first <= last,      \
                  is_ordered),                                                                 \
          CALLER);                                                                             \
    return next_chunk(from, to, CALLER);                                                       \
  }                                                                                            \
  REPLACE(bool, GOMP_loop_##kind##_next, long* from, long* to) {                               \
    return next_chunk(from, to, CALLER);                                                       \
  }                                                                                            \
  REPLACE(bool, GOMP_loop_ull_##kind##_next, Index* from, Index* to) {                         \
    return next_chunk(from, to, CALLER);                                                       \
  }                                                                                            \
  REPLACE(void, GOMP_parallel_loop_##kind, void (*body)(void*), void* data, unsigned threads,  \
          long first, long last, long step __VA_OPT__(, long __VA_ARGS__)) {                   \
    run_region(body, data, threads, signed_loop(first, last, step, chunk, is_ordered));        \
  }
LOOP(dynamic, false, size, size)
LOOP(guided, false, size, size)
LOOP(nonmonotonic_dynamic, false, size, size)
LOOP(nonmonotonic_guided, false, size, size)
LOOP(runtime, false, 1, )
LOOP(nonmonotonic_runtime, false, 1, )
LOOP(maybe_nonmonotonic_runtime, false, 1, )
LOOP(ordered_static, true, size, size)
LOOP(ordered_dynamic, true, size, size)
LOOP(ordered_guided, true, size, size)
LOOP(ordered_runtime, true, 1, )
REPLACE(void, GOMP_loop_end, void) { meet(); }
REPLACE(void, GOMP_loop_end_nowait, void) {}
REPLACE(void, GOMP_ordered_start, void) { await_order(member.chunk_start); }
REPLACE(void, GOMP_ordered_end, void) {}

REPLACE(void, GOMP_parallel_sections, void (*body)(void*), void* data, unsigned threads,
        unsigned count) {
  run_region(body, data, threads, {.first = 1, .count = count});
}
REPLACE(unsigned, GOMP_sections_start, unsigned count) {
  enter({.first = 1, .count = count}, CALLER);
  return next_section(CALLER);
}
REPLACE(unsigned, GOMP_sections_next, void) { return next_section(CALLER); }
REPLACE(void, GOMP_sections_end, void) { meet(); }
REPLACE(void, GOMP_sections_end_nowait, void) {}

REPLACE(unsigned, omp_get_thread_num, void) { return member.number; }
REPLACE(unsigned, omp_get_num_threads, void) { return own_team().size; }
REPLACE(unsigned, omp_get_max_threads, void) { return usual_threads(); }
REPLACE(unsigned, omp_get_num_procs, void) {
  return channel != nullptr ? channel->plan.rules.cpus : 1;
}
REPLACE(unsigned, omp_get_level, void) { return member.level; }
REPLACE(int, omp_in_parallel, void) { return member.is_in_parallel ? 1 : 0; }
REPLACE(void, omp_set_num_threads, int threads) { wanted_threads = threads; }
REPLACE(void, omp_set_dynamic, int /*may_have_fewer*/) {}

REPLACE(void, omp_init_lock, void* lock) { pthread_spin_init(as_lock(lock), 0); }
REPLACE(void, omp_destroy_lock, void* lock) { pthread_spin_destroy(as_lock(lock)); }
REPLACE(void, omp_set_lock, void* lock) { pthread_spin_lock(as_lock(lock)); }
REPLACE(void, omp_unset_lock, void* lock) { pthread_spin_unlock(as_lock(lock)); }
REPLACE(int, omp_test_lock, void* lock) { return pthread_spin_trylock(as_lock(lock)) == 0 ? 1 : 0; }
REPLACE(void, omp_init_nest_lock, pthread_mutex_t** lock) {
  *lock = make_mutex(PTHREAD_MUTEX_RECURSIVE);
}
REPLACE(void, omp_destroy_nest_lock, pthread_mutex_t** lock) { pthread_mutex_destroy(*lock); }
REPLACE(void, omp_set_nest_lock, pthread_mutex_t** lock) { pthread_mutex_lock(*lock); }
REPLACE(void, omp_unset_nest_lock, pthread_mutex_t** lock) { pthread_mutex_unlock(*lock); }

}  // namespace ctlpool::check
