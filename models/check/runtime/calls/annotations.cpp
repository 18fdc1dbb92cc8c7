// SPDX-License-Identifier: MIT
// What libraries tell ThreadSanitizer. An annotation orders two threads only where the checker
// could not see the atomics that really do: otherwise it would hide a wrong memory order.
#include <cstdint>
#include <cstring>

#include "../execution/heap.hpp"
#include "../execution/shadow.hpp"
#include "../execution/trace.hpp"
#include "replace.hpp"

namespace ctlpool::check {
namespace {

constexpr const char* hides_races = "An annotation hides races";

void announce_release(const void* token, void* pc) {
  const Entry entry(pc);
  if (!entry) return;
  if (is_in_graph) leave_graph("an annotation");
  self->announced = &sync_object(token);
  self->release(self->announced->announced);
}

void believe(const SyncObject& object) {
  if (object.announced.size() == 0) return;
  self->acquire(object.announced);
  note_gap("An order that no atomic shows was taken on an annotation's word");
}

/// They were seen if this thread has just read what the other wrote next.
void announce_acquire(const void* token, void* pc) {
  const Entry entry(pc);
  if (!entry) return;
  const SyncObject& object = sync_object(token);
  const bool is_seen =
      object.size != 0 || (object.carrier != nullptr && object.carrier == self->last_cause);
  if (!is_seen) return believe(object);
  self->claimed.join(object.announced);
  self->claimed.join(self->fence_acquires);
}

void ignore(bool begins, void* pc) {
  const Entry entry(pc);
  if (!entry) return;
  if (begins) note_gap(hides_races);
  if (begins || self->unchecked != 0) begins ? ++self->unchecked : --self->unchecked;
}

void allow_races(const void* memory, std::size_t size, void* pc) {
  const Entry entry(pc);
  if (!entry) return;
  note_gap(hides_races);
  allow_races_on(memory, size);
}

void touch(const void* memory, std::size_t size, Touch how, void* pc) {
  if (const Entry entry{pc}) access(memory, size, how);
}

}  // namespace

REPLACE(void, __tsan_acquire, void* at) { announce_acquire(at, CALLER); }
REPLACE(void, __tsan_release, void* at) { announce_release(at, CALLER); }
#define ACQUIRES(name) \
  REPLACE(void, name, const char*, int, void* at) { announce_acquire(at, CALLER); }
#define RELEASES(name) \
  REPLACE(void, name, const char*, int, void* at) { announce_release(at, CALLER); }
ACQUIRES(AnnotateHappensAfter)
ACQUIRES(WTFAnnotateHappensAfter)
ACQUIRES(AnnotateRWLockAcquired)
RELEASES(AnnotateHappensBefore)
RELEASES(WTFAnnotateHappensBefore)
RELEASES(AnnotateRWLockReleased)

REPLACE(void, __tsan_mutex_pre_lock, void*, unsigned) {
  if (self != nullptr) self->operations_before_lock = self->operations;
}
REPLACE(void, __tsan_mutex_post_lock, void* at, unsigned flags, int) {
  constexpr unsigned try_lock_failed = 1U << 5;
  const Entry entry(CALLER);
  if (entry && (flags & try_lock_failed) == 0 && self->operations == self->operations_before_lock)
    believe(sync_object(at));
}
REPLACE(int, __tsan_mutex_pre_unlock, void* at, unsigned) {
  announce_release(at, CALLER);
  return 0;
}

#define IGNORES(begin, end)                            \
  REPLACE(void, begin, void) { ignore(true, CALLER); } \
  REPLACE(void, end, void) { ignore(false, CALLER); }
IGNORES(AnnotateIgnoreReadsBegin, AnnotateIgnoreReadsEnd)
IGNORES(AnnotateIgnoreWritesBegin, AnnotateIgnoreWritesEnd)
IGNORES(__tsan_ignore_thread_begin, __tsan_ignore_thread_end)

REPLACE(void, AnnotateBenignRace, const char*, int, void* at) { allow_races(at, 1, CALLER); }
REPLACE(void, AnnotateExpectRace, const char*, int, void* at) { allow_races(at, 1, CALLER); }
REPLACE(void, AnnotateBenignRaceSized, const char*, int, void* at, std::size_t size) {
  allow_races(at, size, CALLER);
}
REPLACE(void, WTFAnnotateBenignRaceSized, const char*, int, void* at, std::size_t size) {
  allow_races(at, size, CALLER);
}

REPLACE(void, __tsan_external_read, void* at) { touch(at, 1, Touch::read, CALLER); }
REPLACE(void, __tsan_external_write, void* at) { touch(at, 1, Touch::write, CALLER); }
#define UNALIGNED(bits)                                                                   \
  REPLACE(std::uint##bits##_t, __sanitizer_unaligned_load##bits, const void* at) {        \
    std::uint##bits##_t value = 0;                                                        \
    touch(at, sizeof value, Touch::read, CALLER);                                         \
    __builtin_memcpy(&value, at, sizeof value);                                           \
    return value;                                                                         \
  }                                                                                       \
  REPLACE(void, __sanitizer_unaligned_store##bits, void* at, std::uint##bits##_t value) { \
    touch(at, sizeof value, Touch::write, CALLER);                                        \
    __builtin_memcpy(at, &value, sizeof value);                                           \
  }
UNALIGNED(16)
UNALIGNED(32)
UNALIGNED(64)

REPLACE(double, ValgrindSlowdown, void) { return 1; }
REPLACE(const char*, ThreadSanitizerQuery, const char*) { return "0"; }
REPLACE(std::size_t, __sanitizer_get_estimated_allocated_size, std::size_t size) { return size; }
REPLACE(int, __sanitizer_get_ownership, void* at) { return is_in_heap(address_of(at)) ? 1 : 0; }
REPLACE(std::size_t, __sanitizer_get_allocated_size, void* at) {
  return is_in_heap(address_of(at)) ? heap_size_of(at) : 0;
}

/// It returns `result`, which may stand for a handle.
#define NO_EFFECT(name, result) \
  REPLACE(long, name, void) { return result; }
NO_EFFECT(AnnotateCondVarSignal, 0)
NO_EFFECT(AnnotateCondVarSignalAll, 0)
NO_EFFECT(AnnotateCondVarWait, 0)
NO_EFFECT(AnnotateEnableRaceDetection, 0)
NO_EFFECT(AnnotateFlushExpectedRaces, 0)
NO_EFFECT(AnnotateFlushState, 0)
NO_EFFECT(AnnotateIgnoreSyncBegin, 0)
NO_EFFECT(AnnotateIgnoreSyncEnd, 0)
NO_EFFECT(AnnotateMemoryIsInitialized, 0)
NO_EFFECT(AnnotateMemoryIsUninitialized, 0)
NO_EFFECT(AnnotateMutexIsNotPHB, 0)
NO_EFFECT(AnnotateMutexIsUsedAsCondVar, 0)
NO_EFFECT(AnnotateNewMemory, 0)
NO_EFFECT(AnnotateNoOp, 0)
NO_EFFECT(AnnotatePCQCreate, 0)
NO_EFFECT(AnnotatePCQDestroy, 0)
NO_EFFECT(AnnotatePCQGet, 0)
NO_EFFECT(AnnotatePCQPut, 0)
NO_EFFECT(AnnotatePublishMemoryRange, 0)
NO_EFFECT(AnnotateRWLockCreate, 0)
NO_EFFECT(AnnotateRWLockCreateStatic, 0)
NO_EFFECT(AnnotateRWLockDestroy, 0)
NO_EFFECT(AnnotateThreadName, 0)
NO_EFFECT(AnnotateTraceMemory, 0)
NO_EFFECT(AnnotateUnpublishMemoryRange, 0)
NO_EFFECT(RunningOnValgrind, 0)
NO_EFFECT(__sanitizer_get_current_allocated_bytes, 0)
NO_EFFECT(__sanitizer_get_free_bytes, 0)
NO_EFFECT(__sanitizer_get_heap_size, 0)
NO_EFFECT(__sanitizer_get_unmapped_bytes, 0)
NO_EFFECT(__sanitizer_install_malloc_and_free_hooks, 0)
NO_EFFECT(__sanitizer_print_stack_trace, 0)
NO_EFFECT(__sanitizer_report_error_summary, 0)
NO_EFFECT(__sanitizer_set_death_callback, 0)
NO_EFFECT(__sanitizer_set_report_fd, 0)
NO_EFFECT(__sanitizer_set_report_path, 0)
NO_EFFECT(__tsan_destroy_fiber, 0)
NO_EFFECT(__tsan_external_assign_tag, 0)
NO_EFFECT(__tsan_external_register_header, 0)
NO_EFFECT(__tsan_flush_memory, 0)
NO_EFFECT(__tsan_mutex_create, 0)
NO_EFFECT(__tsan_mutex_destroy, 0)
NO_EFFECT(__tsan_mutex_post_divert, 0)
NO_EFFECT(__tsan_mutex_post_signal, 0)
NO_EFFECT(__tsan_mutex_post_unlock, 0)
NO_EFFECT(__tsan_mutex_pre_divert, 0)
NO_EFFECT(__tsan_mutex_pre_signal, 0)
NO_EFFECT(__tsan_set_fiber_name, 0)
NO_EFFECT(__tsan_switch_to_fiber, 0)
NO_EFFECT(__tsan_create_fiber, 1)
NO_EFFECT(__tsan_external_register_tag, 1)
NO_EFFECT(__tsan_get_current_fiber, 1)

}  // namespace ctlpool::check
