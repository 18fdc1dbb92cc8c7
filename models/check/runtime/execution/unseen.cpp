// SPDX-License-Identifier: MIT
#include "unseen.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "code.hpp"
#include "scheduler.hpp"
#include "trace.hpp"

namespace ctlpool::check {
namespace {

struct Suspect {
  const char* name = nullptr;
  VectorClock entered{};    ///< All that came before some thread's last call of it.
  VectorClock handed_on{};  ///< The part of that which a call by another thread has followed.
  bool is_watched = false;
};

constinit List<Suspect*> libraries;  ///< One for each of `mappings`, or null.
constinit Suspect static_code{.name = "the inline assembly or the prebuilt code in this program"};
constinit Table<Thread*> last_lockers;
constinit bool is_all_watched = false;

void protect(const Mapping& code, int protection) {
  constexpr Address page = 4096;
  const Address start = code.start & ~(page - 1);
  mprotect(reinterpret_cast<void*>(start), code.end - start, protection);
}

}  // namespace

void watch_prebuilt_code() {
  if (!tracing() || std::exchange(is_all_watched, true)) return;
  for (unsigned index = 0; index < mappings.size(); ++index) {
    const Mapping& mapping = mappings[index];
    if (index == libraries.size()) {
      const bool is_suspect = mapping.is_code && mapping.author == Author::prebuilt;
      libraries.push_back(is_suspect ? arena_new<Suspect>() : nullptr);
    }
    if (libraries[index] == nullptr || std::exchange(libraries[index]->is_watched, true)) continue;
    libraries[index]->name = mapping.name;
    protect(mapping, PROT_READ);
  }
}

bool enter_prebuilt_code(Address address) {
  for (unsigned index = 0; index < libraries.size(); ++index) {
    Suspect* const library = libraries[index];
    const Mapping& mapping = mappings[index];
    if (library == nullptr || !library->is_watched || address < mapping.start ||
        address >= mapping.end)
      continue;
    protect(mapping, PROT_READ | PROT_EXEC);
    library->is_watched = is_all_watched = false;
    if (self == nullptr) return true;
    for (unsigned other = 0; other < library->entered.size(); ++other) {
      if (other != self->id) library->handed_on.set(other, library->entered[other]);
    }
    self->release(library->entered);
    return true;
  }
  return false;
}

void note_unseen_lock(Address object) {
  const Thread* const last = std::exchange(last_lockers[object], self);
  if (last != nullptr && last != self) static_code.handed_on.join(last->clock);
}

const char* unseen_order_after(unsigned thread, unsigned epoch) {
  for (const Suspect* const library : libraries) {
    if (library != nullptr && epoch <= library->handed_on[thread]) return library->name;
  }
  return tracing() && epoch <= static_code.handed_on[thread] ? static_code.name : nullptr;
}

}  // namespace ctlpool::check
