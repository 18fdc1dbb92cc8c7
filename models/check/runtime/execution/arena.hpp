// SPDX-License-Identifier: MIT
// The runtime's memory within an execution. It is apart from the program's heap, so that tracing
// moves none of the program's objects, and is never freed within the execution.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "../channel.hpp"

namespace ctlpool::check {

/// The same in every run, because programs hash addresses.
namespace layout {
inline constexpr Address gibibyte = Address{1} << 30;
inline constexpr Address heap = 1024 * gibibyte;
inline constexpr Address heap_size = 64 * gibibyte;
inline constexpr Address heap_map = heap + heap_size;
inline constexpr Address arena = heap_map + heap_size / 16;
inline constexpr Address arena_size = 8 * gibibyte;
inline constexpr Address snapshot = arena + arena_size;
inline constexpr Address stacks = snapshot + gibibyte / 16;
inline constexpr Address stacks_size = 1024 * gibibyte;
inline constexpr Address channels = stacks + stacks_size;
inline constexpr Address channels_size = 1024 * gibibyte;
}  // namespace layout

struct Range {
  Address start;
  Address end;

  [[nodiscard]] void* pointer() const { return reinterpret_cast<void*>(start); }
  [[nodiscard]] std::size_t size() const { return end - start; }
};

/// Zeroed. Ends the execution if there is no more.
void* arena_bytes(std::size_t bytes);
[[nodiscard]] Range arena_in_use();

template <class T>
T* arena_new() {
  return new (arena_bytes(sizeof(T))) T;
}

/// A growing array of trivial items.
template <class T>
class List {
 public:
  constexpr List() = default;
  List(const List&) = delete;
  List& operator=(const List&) = delete;

  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T& operator[](unsigned index) const { return items_[index]; }
  [[nodiscard]] T* begin() const { return items_; }
  [[nodiscard]] T* end() const { return items_ + size_; }

  void clear() { size_ = 0; }
  void push_back(const T& item) {
    if (size_ == capacity_) grow();
    items_[size_++] = item;
  }
  void erase(T* item) {
    std::copy(item + 1, end(), item);
    --size_;
  }

 private:
  [[gnu::noinline]] void grow() {
    capacity_ = capacity_ == 0 ? 4 : capacity_ * 2;
    T* const old = std::exchange(items_, static_cast<T*>(arena_bytes(capacity_ * sizeof(T[1]))));
    std::copy_n(old, size_, items_);
  }

  T* items_ = nullptr;
  unsigned size_ = 0;
  unsigned capacity_ = 0;
};

/// A hash table from non-zero keys to trivial values, which start as zero.
template <class Value>
class Table {
 public:
  [[nodiscard]] unsigned size() const { return size_; }

  [[nodiscard]] Value find(std::uint64_t key) const {
    return size_ == 0 ? Value{} : slot_for(key).value;
  }

  Value& operator[](std::uint64_t key) {
    if (size_ * 2 >= capacity_) grow();
    Slot& slot = slot_for(key);
    if (std::exchange(slot.key, key) == 0) ++size_;
    return slot.value;
  }

 private:
  struct Slot {
    std::uint64_t key;
    Value value;
  };

  [[nodiscard]] Slot& slot_for(std::uint64_t key) const {
    for (std::uint64_t probe = key * 0x9E3779B97F4A7C15 >> 32;; ++probe) {
      Slot& slot = slots_[probe & (capacity_ - 1)];
      if (slot.key == key || slot.key == 0) return slot;
    }
  }

  [[gnu::noinline]] void grow() {
    const unsigned old_capacity = std::exchange(capacity_, capacity_ == 0 ? 64 : capacity_ * 4);
    const Slot* const old =
        std::exchange(slots_, static_cast<Slot*>(arena_bytes(capacity_ * sizeof(Slot))));
    for (unsigned index = 0; index < old_capacity; ++index) {
      if (old[index].key != 0) slot_for(old[index].key) = old[index];
    }
  }

  Slot* slots_ = nullptr;
  unsigned size_ = 0;
  unsigned capacity_ = 0;
};

}  // namespace ctlpool::check
