// SPDX-License-Identifier: MIT
// The program sees a machine of Rules::cpus processors, so that a schedule fits on any machine and
// a pool that sizes itself stays small. Affinities are kept, and have no effect.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "../execution/scheduler.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

Thread& thread_where(auto is_it) {
  const auto* const found =
      std::find_if(scheduler.threads().begin(), scheduler.threads().end(), is_it);
  return found != scheduler.threads().end() ? **found : *self;
}

Thread& thread_by_id(pid_t id) {
  return thread_where([=](const Thread* thread) { return id != 0 && thread->system_id == id; });
}

Thread& thread_by_handle(pthread_t handle) {
  return thread_where([=](const Thread* thread) { return thread->handle == handle; });
}

int get_affinity(const Thread& thread, std::size_t size, cpu_set_t* set) {
  CPU_ZERO_S(size, set);
  for (unsigned cpu = 0; cpu < channel->plan.rules.cpus; ++cpu) {
    if (CPU_COUNT(&thread.affinity) == 0 || CPU_ISSET(cpu, &thread.affinity))
      CPU_SET_S(cpu, size, set);
  }
  return 0;
}

int set_affinity(Thread& thread, std::size_t size, const cpu_set_t* set) {
  cpu_set_t present{};
  for (unsigned cpu = 0; cpu < channel->plan.rules.cpus; ++cpu) {
    if (CPU_ISSET_S(cpu, size, set)) CPU_SET(cpu, &present);
  }
  if (CPU_COUNT(&present) == 0) return errno = EINVAL;
  thread.affinity = present;
  return 0;
}

}  // namespace

REPLACE(int, get_nprocs, void) {
  ENTER_OR_FORWARD(get_nprocs, );
  return static_cast<int>(channel->plan.rules.cpus);
}
REPLACE(long, sysconf, int name) {
  ENTER_OR_FORWARD(sysconf, name);
  const bool asks_for_cpus = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return asks_for_cpus ? channel->plan.rules.cpus : REAL(sysconf)(name);
}
REPLACE(int, sched_getcpu, void) {
  ENTER_OR_FORWARD(sched_getcpu, );
  return static_cast<int>(self->id % channel->plan.rules.cpus);
}
REPLACE(int, sched_getaffinity, pid_t id, std::size_t size, cpu_set_t* set) {
  ENTER_OR_FORWARD(sched_getaffinity, id, size, set);
  return get_affinity(thread_by_id(id), size, set);
}
REPLACE(int, sched_setaffinity, pid_t id, std::size_t size, const cpu_set_t* set) {
  ENTER_OR_FORWARD(sched_setaffinity, id, size, set);
  return set_affinity(thread_by_id(id), size, set) == 0 ? 0 : -1;
}
REPLACE(int, pthread_getaffinity_np, pthread_t handle, std::size_t size, cpu_set_t* set) {
  ENTER_OR_FORWARD(pthread_getaffinity_np, handle, size, set);
  return get_affinity(thread_by_handle(handle), size, set);
}
REPLACE(int, pthread_setaffinity_np, pthread_t handle, std::size_t size, const cpu_set_t* set) {
  ENTER_OR_FORWARD(pthread_setaffinity_np, handle, size, set);
  return set_affinity(thread_by_handle(handle), size, set);
}

}  // namespace ctlpool::check
