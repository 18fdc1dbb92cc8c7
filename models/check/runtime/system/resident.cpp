// SPDX-License-Identifier: MIT
#include "resident.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <cstring>

#include "../execution/fibers.hpp"
#include "../execution/stacks.hpp"
#include "../execution/trace.hpp"
#include "files.hpp"
#include "snapshot.hpp"

namespace ctlpool::check {
namespace {

/// What going back leaves as it is.
struct Outside {
  alignas(16) std::array<char, 65536> stack;
  Context start;
  Context end;
  bool has_snapshot;
  Snapshot snapshot;
};
static_assert(sizeof(Outside) <= layout::stacks - layout::snapshot);

Outside& outside() { return *reinterpret_cast<Outside*>(layout::snapshot); }

constinit Result result_at_start;
constinit List<int> new_descriptors;
constinit List<Range> new_mappings;
constinit List<Range> hidden_mappings;

void call_outside(Context& from, void (*function)()) {
  call_on_stack(from, address_of(&outside().stack + 1), function);
}

void take_snapshot() {
  outside().has_snapshot = outside().snapshot.take();
  switch_context(outside().end, outside().start);
}

void go_back() {
  outside().snapshot.restore();
  channel->to_supervisor.pass();
  channel->to_execution.take();
  switch_context(outside().end, outside().start);
}

bool is_new(int descriptor) {
  return std::count(new_descriptors.begin(), new_descriptors.end(), descriptor) != 0;
}

/// In /proc, fibers would show for what they are.
bool only_reads(const char* path, int flags) {
  const auto has = [=](const char* part) { return std::strstr(path, part) != nullptr; };
  return (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY && path != nullptr &&
         !(has("/proc/") && (has("task") || has("thread") || has("stat")));
}

bool can_be_undone(const SystemCall& call) {
  const int descriptor = call.at<int>(0);
  switch (reach_of(call)) {
    case Reach::nothing:
      return true;
    case Reach::descriptor:
      return is_new(descriptor);
    case Reach::output:
      return is_new(descriptor) || is_output(descriptor);
    case Reach::system:
      break;
  }
  if (call.number == SYS_openat) return only_reads(call.at<const char*>(1), call.at<int>(2));
  if (call.number == SYS_prlimit64) return call.at(2) == 0;
  return call.number == SYS_prctl && call.at<int>(0) == PR_SET_NAME;  // nothing can read it back
}

}  // namespace

void branch_here() {
  if (channel->result.has_made_files) channel->plan.stays = false;
  if (!channel->plan.stays) return;
  if (!can_run_fibers() || !sees_system_calls()) end_execution(Result::Ending::needs_own_process);
  is_resident = true;
  const char is_single_threaded = __libc_single_threaded;
  make_fibers();
  __libc_single_threaded = is_single_threaded;
  result_at_start = channel->result;
  call_outside(outside().start, take_snapshot);
  if (!outside().has_snapshot) require_own_process();
  channel->result = result_at_start;
}

void rest_and_go_back() {
  if (!is_resident) return;
  for (const Range range : hidden_mappings)
    mprotect(range.pointer(), range.size(), PROT_READ | PROT_WRITE);
  if (!outside().snapshot.find_written_pages()) return;
  for (const Range range : new_mappings) REAL(munmap)(range.pointer(), range.size());
  for (const int descriptor : new_descriptors) close(descriptor);
  call_outside(outside().end, go_back);
}

void require_own_process() {
  if (is_resident) end_execution(Result::Ending::needs_own_process);
}

void require_undoable(const SystemCall& call) {
  if (is_resident && !can_be_undone(call)) require_own_process();
}

void close_on_going_back(int descriptor, bool is_open) {
  if (!is_resident || is_open == is_new(descriptor)) return;
  is_open ? new_descriptors.push_back(descriptor)
          : new_descriptors.erase(
                std::find(new_descriptors.begin(), new_descriptors.end(), descriptor));
}

void unmap_on_going_back(Range range) {
  if (is_resident) new_mappings.push_back(range);
}

bool hide_until_going_back(Range range) {
  const auto holds_it = [=](Range one) { return one.start <= range.start && range.end <= one.end; };
  if (!is_resident || std::any_of(new_mappings.begin(), new_mappings.end(), holds_it)) return false;
  if (!outside().snapshot.has(range)) require_own_process();
  hidden_mappings.push_back(range);
  return mprotect(range.pointer(), range.size(), PROT_NONE) == 0;
}

}  // namespace ctlpool::check
