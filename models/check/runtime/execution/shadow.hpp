// SPDX-License-Identifier: MIT
// What the runtime keeps about each word of the program's memory: the accesses that a later one
// could race with, and the state of the locks and atomics there.
#pragma once

#include <cstddef>

#include "thread.hpp"

namespace ctlpool::check {

enum class Touch : std::uint8_t {
  read,
  write,
  free,
  atomic_read,  ///< Or any use of a lock, which races only with its creation and destruction.
  atomic_write,
};

struct Stores;

struct SyncObject {
  Address address = 0;
  Cause* cause = nullptr;  ///< Shared by all the objects in one word.
  VectorClock released;
  VectorClock released_by_readers;
  Stores* stores = nullptr;         ///< Of an atomic.
  std::size_t size = 0;             ///< Of an atomic, while its stores are valid.
  unsigned graph_era = 0;           ///< In which the graph search has used it, since a plain write.
  VectorClock announced;            ///< Released, by an annotation's word.
  const Cause* carrier = nullptr;   ///< What its announcer wrote next.
  SyncObject* neighbour = nullptr;  ///< The next in the same word, round in a ring.
};

void learn_racy_sites();

/// Checks an access by the running thread for a race and for a use after free.
void access(const volatile void* memory, std::size_t size, Touch touch);
/// A write is announced before it is made, so its value is read later, by this. The old value would
/// not do: on a stack it may be whatever the runtime left there.
void digest_last_write();
/// The addresses have been given back to the system, which may hand them out again.
void forget(const void* memory, std::size_t size);

/// No access to it is in a race.
void allow_races_on(const volatile void* memory, std::size_t size);

[[nodiscard]] SyncObject& sync_object(const volatile void* memory);

}  // namespace ctlpool::check
