// SPDX-License-Identifier: MIT
#include "shadow.hpp"

#include <algorithm>
#include <cstring>

#include "heap.hpp"
#include "livelock.hpp"
#include "loops.hpp"
#include "scheduler.hpp"
#include "stacks.hpp"
#include "trace.hpp"
#include "unseen.hpp"

namespace ctlpool::check {
namespace {

constexpr Address word_size = 8;
constexpr Address words_per_chunk = 32;
constexpr Address chunk_size = word_size * words_per_chunk;
constexpr unsigned accesses_per_step = 4096;

struct Access {
  Access* next;
  Address pc;
  unsigned epoch;
  StackId stack;
  unsigned position;  ///< Among the events.
  std::uint16_t thread;
  std::uint8_t bytes;  ///< One bit each.
  Touch touch;
};

struct Word {
  Access* accesses;
  SyncObject* objects;
};

constinit Table<Word*> chunks;
constinit Access* spare_accesses = nullptr;
/// Under --allow-races, the instructions that have raced. Those of the plan are steps.
constinit Table<unsigned> racy_sites;

constinit List<std::pair<Address, std::size_t>> benign_ranges;

constexpr bool writes(Touch touch) { return touch != Touch::read && touch != Touch::atomic_read; }
constexpr bool is_atomic(Touch touch) { return touch >= Touch::atomic_read; }

constexpr const char* verb_for(Touch touch) {
  constexpr std::array verbs{"reads", "writes", "frees", "uses", "stores to"};
  return verbs[static_cast<unsigned>(touch)];
}

Word& word_at(Address address) {
  Word*& chunk = chunks[address / chunk_size + 1];
  if (chunk == nullptr) chunk = static_cast<Word*>(arena_bytes(words_per_chunk * sizeof(Word)));
  return chunk[address / word_size % words_per_chunk];
}

/// Visits the words of a range that have been touched before.
template <class Visit>
void for_known_words(Address start, std::size_t size, const Visit& visit) {
  for (Address address = start; address < start + size;) {
    Word* const chunk = chunks.find(address / chunk_size + 1);
    const Address end = std::min(start + size, (address | (chunk_size - 1)) + 1);
    for (; chunk != nullptr && address < end; address += word_size) {
      visit(chunk[address / word_size % words_per_chunk], address);
    }
    address = end;
  }
}

void note_racy_site(Address pc) {
  unsigned& known = racy_sites[pc];
  if (known != 0) return;
  unsigned& count = channel->result.racy_site_count;
  if (count == max_racy_sites) {
    give_up("a limit was passed: at most %u instructions may race", max_racy_sites);
  }
  channel->racy_sites[count] = pc;
  known = ++count;
}

[[gnu::noinline]] void found_race(const Access& earlier, Address address, Touch touch) {
  const bool ends_stack = touch == Touch::free && is_in_stacks(address);
  // A thread may end once it has seen a relaxed store to its flag.
  if (ends_stack && is_atomic(earlier.touch)) return;
  for (const auto& [start, size] : benign_ranges) {
    if (address - start < size) return;
  }
  if (channel->plan.rules.allow_races) {
    if (!is_atomic(earlier.touch)) note_racy_site(earlier.pc);
    if (!is_atomic(touch) && !ends_stack) note_racy_site(self->pc);
    // A lock that races with its own destruction makes the moment of an unlock matter.
    if (is_atomic(earlier.touch) || is_atomic(touch)) channel->result.unlocks_matter = true;
    return;
  }
  const Detail detail{reinterpret_cast<void*>(address)};
  Event event = describe(Role::earlier_access, verb_for(earlier.touch), detail);
  event.thread = earlier.thread;
  event.stack = earlier.stack;
  event.position = earlier.position;
  add_finding(event);
  add_failure(ends_stack ? "ends, and with it" : verb_for(touch), detail);
  if (const char* const unseen = unseen_order_after(earlier.thread, earlier.epoch)) {
    give_up(
        "two accesses race, unless atomics that the checker cannot see order them: those of %s\n"
        "build that with CC=ctlpool-cc CXX=ctlpool-c++, or link its target to ctlpool::check",
        unseen);
  }
  if (ends_stack) {
    found_bug("NoUseAfterFree", "use of a local: nothing makes its thread's end wait for this use");
  }
  if (touch == Touch::free) {
    found_bug("NoUseAfterFree", "use after free: nothing makes the free wait for this use");
  }
  found_bug("NoDataRace", "data race: nothing orders these two accesses%s",
            earlier.epoch <= self->claimed[earlier.thread]
                ? "\nAn annotation claims an order that its atomics lack in C++'s memory model."
                : "");
}

/// Whatever races with `earlier` from now on would also race with the access that follows it.
bool is_superseded(const Access& earlier, std::uint8_t bytes, Touch touch) {
  return (earlier.bytes & ~bytes) == 0 && (writes(touch) || !writes(earlier.touch)) &&
         (!is_atomic(touch) || is_atomic(earlier.touch));
}

void check_word(Word& word, Address address, std::uint8_t bytes, Touch touch) {
  const Thread& thread = *self;
  for (Access** link = &word.accesses; *link != nullptr;) {
    Access& earlier = **link;
    const bool is_ordered = earlier.epoch <= thread.clock[earlier.thread];
    if (is_ordered && is_superseded(earlier, bytes, touch)) {
      *link = std::exchange(earlier.next, spare_accesses);
      spare_accesses = &earlier;
      continue;
    }
    if (!is_ordered && (earlier.bytes & bytes) != 0 && (writes(touch) || writes(earlier.touch)) &&
        !(is_atomic(touch) && is_atomic(earlier.touch))) {
      const auto first_byte =
          static_cast<unsigned>(std::countr_zero<unsigned>(earlier.bytes & bytes));
      found_race(earlier, (address & ~(word_size - 1)) + first_byte, touch);
    }
    link = &earlier.next;
  }
}

/// The word's last access was this very read, so nothing can have raced since.
bool is_repeated(const Word& word, std::uint8_t bytes) {
  const Access* const last = word.accesses;
  return last != nullptr && last->pc == self->pc && last->thread == self->id &&
         last->bytes == bytes && last->touch == Touch::read &&
         last->epoch == self->clock[self->id] && !tracing();
}

void remember(Word& word, std::uint8_t bytes, Touch touch) {
  Access* const entry = spare_accesses != nullptr
                            ? std::exchange(spare_accesses, spare_accesses->next)
                            : arena_new<Access>();
  const Thread& thread = *self;
  *entry = {word.accesses,
            thread.pc,
            thread.clock[thread.id],
            quick_stack(),
            static_cast<unsigned>(channel->result.event_count),
            static_cast<std::uint16_t>(thread.id),
            bytes,
            touch};
  word.accesses = entry;
}

/// A plain write over a lock or an atomic makes a new one there.
void renew_objects(const Word& word, std::uint8_t bytes) {
  for (SyncObject* object = word.objects; object != nullptr;) {
    if ((bytes >> object->address % word_size & 1) != 0) {
      object->released.clear();
      object->released_by_readers.clear();
      object->announced.clear();
      object->size = object->graph_era = 0;
    }
    object = object->neighbour != word.objects ? object->neighbour : nullptr;
  }
}

std::uint64_t value_at(Address address, std::size_t size) {
  const auto load = [address]<class T>(T value) {
    __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
  };
  if (size >= 8) return load(std::uint64_t{});
  return size >= 4 ? load(std::uint32_t{}) : load(std::uint8_t{});
}

[[gnu::noinline]] void step_at_racy_access(Address start, std::size_t size, Touch touch) {
  const auto cause_at = [](Address at) { return sync_object(reinterpret_cast<void*>(at)).cause; };
  scheduler.step({.cause = cause_at(start),
                  .finds = touch == Touch::read ? value_at(start, size) : 0,
                  .publishes = writes(touch)});
  record(writes(touch) ? Role::notable : Role::routine, verb_for(touch),
         {reinterpret_cast<void*>(start)});
  if (touch == Touch::free) return scheduler.conflict_with_everything();
  for (Address at = start; at < start + size; at = (at | (word_size - 1)) + 1) {
    writes(touch) ? scheduler.modify(*cause_at(at)) : scheduler.depend_on(*cause_at(at));
  }
}

/// Lets the scheduler tell a loop that does work from one that only waits.
void note_progress(Address start, std::size_t size) {
  Thread& thread = *self;
  if (thread.has_on_stack(start) && start < thread.calls.lasting_bottom()) return;
  thread.last_write = start;
  thread.last_write_size = size;
}

}  // namespace

void learn_racy_sites() {
  for (unsigned index = 0; index < channel->plan.racy_site_count; ++index) {
    note_racy_site(channel->racy_sites[index]);
  }
}

void digest_last_write() {
  Thread& thread = *self;
  const Address start = std::exchange(thread.last_write, 0);
  if (start == 0) return;
  const std::uint64_t value = value_at(start, thread.last_write_size);
  thread.written = mix(thread.written + start, value);
  if (is_watching_for_livelock()) note_write(start, value);
}

static void give_way_if_due(Address start, std::size_t size, Touch touch) {
  // libc frees while it holds locks of its own, so a free is no place to give way.
  if (touch != Touch::free && ++self->accesses == accesses_per_step)
    scheduler.step_after_accesses();
  if (racy_sites.find(self->pc) - 1 < channel->plan.racy_site_count && !scheduler.is_alone()) {
    step_at_racy_access(start, size, touch);
  }
}

void access(const volatile void* memory, std::size_t size, Touch touch) {
  if (size == 0) return;
  const Address start = address_of(memory);
  if (!is_atomic(touch)) give_way_if_due(start, size, touch);
  if (writes(touch)) digest_last_write();
  if (is_in_heap(start)) check_heap(start, size, verb_for(touch));
  if (is_in_stacks(start) && !self->has_on_stack(start))
    note_borrowing(start, size, verb_for(touch));
  if (is_in_graph && writes(touch)) {
    note_write_to_stack(start, size);
    if (!is_atomic(touch) && !self->has_on_stack(start)) forget_loop();
  } else if (touch == Touch::write) {
    note_progress(start, size);
  }
  if (scheduler.is_alone() || self->unchecked != 0) return;
  if (tracing()) watch_prebuilt_code();

  if (touch == Touch::free) {
    return for_known_words(start, size, [](Word& word, Address address) {
      check_word(word, address, 0xFF, Touch::free);
    });
  }
  for (Address address = start; address < start + size;) {
    const Address end = std::min(start + size, (address | (word_size - 1)) + 1);
    const auto bytes =
        static_cast<std::uint8_t>(((1U << (end - address)) - 1) << address % word_size);
    Word& word = word_at(address);
    if (touch == Touch::read && is_repeated(word, bytes) && end == start + size) return;
    check_word(word, address, bytes, touch);
    remember(word, bytes, touch);
    if (touch == Touch::write) renew_objects(word, bytes);
    address = end;
  }
}

void forget(const void* memory, std::size_t size) {
  for_known_words(address_of(memory), size, [](Word& word, Address) { word = {}; });
}

void allow_races_on(const volatile void* memory, std::size_t size) {
  benign_ranges.push_back({address_of(memory), size});
}

SyncObject& sync_object(const volatile void* memory) {
  const Address address = address_of(memory);
  Word& word = word_at(address);
  for (SyncObject* object = word.objects; object != nullptr;) {
    if (object->address == address) return *object;
    object = object->neighbour != word.objects ? object->neighbour : nullptr;
  }
  SyncObject& object = *arena_new<SyncObject>();
  object.address = address;
  if (word.objects == nullptr) {
    object.cause = arena_new<Cause>();
    object.cause->bit = std::uint64_t{1} << (mix(address / word_size, 0) >> 32) % 62;
    object.cause->word = address & ~(word_size - 1);
    word.objects = object.neighbour = &object;
  } else {
    object.cause = word.objects->cause;
    object.neighbour = std::exchange(word.objects->neighbour, &object);
  }
  return object;
}

}  // namespace ctlpool::check
