// SPDX-License-Identifier: MIT
#include "atomics.hpp"

#include <algorithm>
#include <cstring>

#include "graph_atomics.hpp"
#include "livelock.hpp"
#include "scheduler.hpp"
#include "shadow.hpp"
#include "trace.hpp"

namespace ctlpool::check {

struct Store {
  Bits value;
  VectorClock released;  ///< By the heads of the release sequences that it is in.
  VectorClock seen;      ///< For each thread, the epoch in which it first wrote or read it.
  /// The number of the first seq_cst fence after a seq_cst operation wrote or read it; 0 if none
  /// has.
  unsigned ordered_from;
};

/// The newest stores to one atomic, in their modification order.
struct Stores {
  static constexpr unsigned kept = 8;

  Store& aged(unsigned age) { return *ring[(newest + kept - age) % kept]; }

  Store& add(Bits value) {
    newest = (newest + 1) % kept;
    count = std::min(count + 1, kept);
    if (ring[newest] == nullptr) ring[newest] = arena_new<Store>();
    Store& store = aged(0);
    store.value = value;
    store.released.clear();
    store.seen.clear();
    store.ordered_from = 0;
    return store;
  }

  std::array<Store*, kept> ring{};
  unsigned newest = 0;
  unsigned count = 0;
};

namespace {

/// The total order of seq_cst operations is the order in which they run. Entry n - 1 holds all that
/// happens before one of the first n fences.
constinit List<VectorClock*> fenced;
constinit Cause fence_order{.bit = std::uint64_t{1} << 62};

template <class Use>
auto with_integer(AtomicCell cell, const Use& use) {
  void* const memory = const_cast<void*>(cell.memory);
  if (cell.size == 4) return use(static_cast<std::uint32_t*>(memory));
  if (cell.size == 8) return use(static_cast<std::uint64_t*>(memory));
  if (cell.size == 1) return use(static_cast<std::uint8_t*>(memory));
  return use(static_cast<std::uint16_t*>(memory));
}

bool is_integer(AtomicCell cell) { return std::has_single_bit(cell.size) && cell.size <= 8; }

}  // namespace

Bits read_memory(AtomicCell cell) {
  if (is_integer(cell)) return with_integer(cell, [](const auto* at) { return Bits{*at}; });
  Bits value = 0;
  std::memcpy(&value, const_cast<const void*>(cell.memory), cell.size);
  return value;
}

void write_memory(AtomicCell cell, Bits value) {
  if (!is_integer(cell))
    return (void)std::memcpy(const_cast<void*>(cell.memory), &value, cell.size);
  with_integer(cell, [value]<class T>(T* at) { *at = static_cast<T>(value); });
}

void record_value(Role role, const char* action, AtomicCell cell, Bits value) {
  constexpr Bits largest_shown = 99999;  // beyond are addresses and packed fields
  Detail detail{cell.memory};
  if (value <= largest_shown) detail.value = static_cast<std::int64_t>(value);
  record(role, action, detail);
}

namespace {

bool has_seen(const VectorClock& clock, const Store& store) {
  for (unsigned thread = 0; thread < store.seen.size(); ++thread) {
    if (store.seen[thread] != 0 && store.seen[thread] <= clock[thread]) return true;
  }
  return false;
}

/// Whether coherence or the seq_cst order forbids the running thread to read an older store.
bool hides_older_stores(const Store& store, Order order) {
  if (has_seen(self->clock, store)) return true;
  if (order == Order::seq_cst && store.ordered_from != 0) return true;
  const unsigned fences = order == Order::seq_cst ? fenced.size() : self->clock.fences;
  if (fences == 0) return false;
  return (store.ordered_from != 0 && store.ordered_from <= fences) ||
         has_seen(*fenced[fences - 1], store);
}

/// One operation on one atomic.
class AtomicAccess {
 public:
  explicit AtomicAccess(AtomicCell cell) : cell_(cell), object_(sync_object(cell.memory)) {}

  void step(bool may_write) {
    const Bits value = read_memory(cell_);
    scheduler.step({.cause = object_.cause,
                    .finds = static_cast<std::uint64_t>(value ^ (value >> 64)),
                    .publishes = may_write});
  }

  Stores& begin(Touch touch) {
    access(cell_.memory, cell_.size, touch);
    if (object_.stores == nullptr) object_.stores = arena_new<Stores>();
    Stores& stores = *object_.stores;
    const Bits value = read_memory(cell_);
    if (object_.size != cell_.size) {  // it was written plainly
      object_.size = cell_.size;
      stores.count = 0;
      stores.add(value);
    } else if (stores.aged(0).value != value) {  // or unseen, which continues a release sequence
      stores.aged(0).value = value;
      stores.count = 1;
    }
    merge_overlapping();
    return stores;
  }

  void read(Store& store, Order order) {
    (acquires(order) ? self->clock : self->fence_acquires).join(store.released);
    // A seq_cst load can bind later ones, so it is then a write as far as the search goes.
    const bool binds = order == Order::seq_cst && store.ordered_from == 0 && store.seen.size() != 0;
    binds ? scheduler.modify(*object_.cause) : scheduler.depend_on(*object_.cause);
    see(store, order);
  }

  void write(Bits value, Order order, const Store* continued) {
    if (is_watching_for_livelock()) note_write(object_.address, static_cast<std::uint64_t>(value));
    write_memory(cell_, value);
    Store& store = object_.stores->add(read_memory(cell_));
    see(store, order);
    if (continued != nullptr) store.released.join(continued->released);
    releases(order) ? self->release(store.released) : store.released.join(self->fence_released);
    scheduler.modify(*object_.cause);
    if (SyncObject* const announced = std::exchange(self->announced, nullptr))
      announced->carrier = object_.cause;
  }

 private:
  static void see(Store& store, Order order) {
    if (order != Order::seq_cst && !scheduler.is_alone()) channel->result.has_weak_orders = true;
    if (store.seen[self->id] == 0) store.seen.set(self->id, self->clock[self->id]);
    if (order != Order::seq_cst) return;
    scheduler.depend_on(fence_order);
    if (store.ordered_from == 0) store.ordered_from = fenced.size() + 1;
  }

  /// C++ gives no meaning to atomics of different sizes in one place, but libraries use them. Such
  /// an access is never stale, and acquires what the others released.
  void merge_overlapping() {
    for (SyncObject* other = object_.neighbour; other != &object_; other = other->neighbour) {
      if (other->size == 0 || other->address >= object_.address + cell_.size ||
          object_.address >= other->address + other->size) {
        continue;
      }
      object_.stores->count = 1;
      object_.stores->aged(0).released.join(other->stores->aged(0).released);
    }
  }

  AtomicCell cell_;
  SyncObject& object_;
};

}  // namespace

Bits atomic_load(AtomicCell cell, Order order, void* pc) {
  const Entry entry(pc);
  if (!entry) return read_memory(cell);
  if (is_in_graph) return graph_load(cell, order);
  AtomicAccess atomic(cell);
  atomic.step(false);
  Stores& stores = atomic.begin(Touch::atomic_read);
  unsigned oldest = 0;
  while (oldest + 1 < stores.count && !hides_older_stores(stores.aged(oldest), order)) ++oldest;
  const unsigned age = scheduler.inject(scheduler.left.stale_reads, oldest);
  Store& store = stores.aged(age);
  atomic.read(store, order);
  record_value(age == 0 ? Role::routine : Role::notable, age == 0 ? "loads" : "loads STALE", cell,
               store.value);
  return store.value;
}

void atomic_store(AtomicCell cell, Bits value, Order order, void* pc) {
  const Entry entry(pc);
  if (!entry) return write_memory(cell, value);
  if (is_in_graph) return graph_store(cell, value, order);
  AtomicAccess atomic(cell);
  atomic.step(true);
  atomic.begin(Touch::atomic_write);
  atomic.write(value, order, nullptr);
  record_value(self->spin.is_spinning() ? Role::routine : Role::notable, "stores", cell, value);
}

Bits atomic_update(AtomicCell cell, Update how, Bits operand, Order order, void* pc) {
  const Entry entry(pc);
  if (!entry) {
    const Bits old = read_memory(cell);
    write_memory(cell, how(old, operand));
    return old;
  }
  if (is_in_graph) return graph_update(cell, how, operand, order);
  AtomicAccess atomic(cell);
  atomic.step(true);
  Stores& stores = atomic.begin(Touch::atomic_write);
  Store& old = stores.aged(0);
  atomic.read(old, order);
  atomic.write(how(old.value, operand), order, &old);
  record_value(self->spin.is_spinning() ? Role::routine : Role::notable, "updates", cell,
               read_memory(cell));
  return old.value;
}

bool atomic_compare_exchange(AtomicCell cell, Comparison& comparison, void* pc) {
  const Entry entry(pc);
  if (!entry) {
    const Bits expected = std::exchange(comparison.expected, read_memory(cell));
    if (expected == comparison.expected) write_memory(cell, comparison.desired);
    return expected == comparison.expected;
  }
  if (is_in_graph) return graph_compare_exchange(cell, comparison);
  AtomicAccess atomic(cell);
  atomic.step(true);
  const bool matches = read_memory(cell) == comparison.expected;
  const bool succeeds =
      matches && !(comparison.weak && scheduler.inject(scheduler.left.spurious) != 0);
  Stores& stores = atomic.begin(succeeds ? Touch::atomic_write : Touch::atomic_read);
  Store& old = stores.aged(0);
  atomic.read(old, succeeds ? comparison.success : comparison.failure);
  comparison.expected = old.value;
  if (succeeds) atomic.write(comparison.desired, comparison.success, &old);
  record_value(self->spin.is_spinning() ? Role::routine : Role::notable,
               succeeds  ? "wins a CAS on"
               : matches ? "spuriously loses a CAS on"
                         : "loses a CAS on",
               cell, read_memory(cell));
  return succeeds;
}

namespace {

void fence(Order order) {
  Thread& thread = *self;
  if (order == Order::seq_cst) scheduler.step({});
  if (acquires(order)) thread.acquire(thread.fence_acquires);
  if (is_in_graph) {
    fence_in_graph(order == Order::seq_cst);
  } else if (order == Order::seq_cst) {
    auto* const so_far = arena_new<VectorClock>();
    if (!fenced.empty()) so_far->join(*fenced[fenced.size() - 1]);
    so_far->join(thread.clock);
    fenced.push_back(so_far);
    thread.clock.fences = fenced.size();
    scheduler.modify(fence_order);
  }
  if (releases(order)) thread.release(thread.fence_released);
}

}  // namespace

void atomic_fence(Order order, void* pc) {
  if (const Entry entry{pc}) fence(order);
}

void full_fence() { fence(Order::seq_cst); }

void before_unseen(AtomicCell cell, Unseen how) {
  if (is_in_graph) leave_graph("an atomic in assembly or in a prebuilt library");
  AtomicAccess atomic(cell);
  atomic.step(how != Unseen::load);
  Stores& stores = atomic.begin(how == Unseen::load ? Touch::atomic_read : Touch::atomic_write);
  Store& old = stores.aged(0);
  if (how != Unseen::store) atomic.read(old, how == Unseen::load ? Order::acquire : Order::seq_cst);
  if (how == Unseen::load) return record_value(Role::routine, "loads", cell, old.value);
  // The next access finds the value that was really stored.
  atomic.write(old.value, how == Unseen::store ? Order::release : Order::seq_cst, &old);
  record(self->spin.is_spinning() ? Role::routine : Role::notable, "updates", {cell.memory});
}

bool swap_large_atomic(std::size_t size, void* memory, const void* desired, void* old,
                       const void* expected, void* pc) {
  const Entry entry(pc);
  SyncObject* const object = entry ? &sync_object(memory) : nullptr;
  if (entry) scheduler.step({.cause = object->cause, .publishes = desired != nullptr});
  const bool stores =
      desired != nullptr && (expected == nullptr || std::memcmp(memory, expected, size) == 0);
  if (entry) {
    access(memory, size, stores ? Touch::atomic_write : Touch::atomic_read);
    self->acquire(object->released);
    if (stores) self->release(object->released);
    stores ? scheduler.modify(*object->cause) : scheduler.depend_on(*object->cause);
    record(stores ? Role::notable : Role::routine, stores ? "stores" : "loads", {memory});
  }
  auto* const bytes = static_cast<char*>(memory);
  for (std::size_t index = 0; index < size; ++index) {  // `old` and `desired` may be one buffer
    const char was = bytes[index];
    if (stores) bytes[index] = static_cast<const char*>(desired)[index];
    if (old != nullptr) static_cast<char*>(old)[index] = was;
  }
  return stores;
}

Bits load_newest(AtomicCell cell) {
  if (is_in_graph) return fence_in_graph(true), graph_load_futex(cell);
  AtomicAccess atomic(cell);
  Store& store = atomic.begin(Touch::atomic_read).aged(0);
  atomic.read(store, Order::relaxed);
  return store.value;
}

void publish(AtomicCell cell, Bits value) {
  if (is_in_graph) return graph_store(cell, value, Order::release);
  AtomicAccess atomic(cell);
  Stores& stores = atomic.begin(Touch::atomic_write);
  atomic.write(value, Order::release, nullptr);
  stores.count = 1;
}

}  // namespace ctlpool::check
