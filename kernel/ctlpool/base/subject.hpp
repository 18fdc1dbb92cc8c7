// SPDX-License-Identifier: MIT
// The step events of the specs other than the pool's. Only a Sync that takes names is told of them.
#pragma once

#include <cstdint>

#include "../core/name.hpp"
#include "../core/sync.hpp"

namespace ctlpool::detail {

/// The future or group that a step is about, if any. It is empty wherever a Name is.
template <class Sync>
class Subject : public Name<Sync> {
 public:
  using Name<Sync>::Name;

  template <class Value = int>
  void step([[maybe_unused]] const char* action, [[maybe_unused]] Value value = 0) const noexcept {
    if constexpr (NamingSync<Sync>) {
      if (this->number() == 0) return;
      Sync::step(action, static_cast<std::uint64_t>(value));
      this->tell("of");
    }
  }

  /// A step of one of its followers or tasks, whose number goes above a `value` of three bits.
  template <class Value = int>
  void step([[maybe_unused]] const Name<Sync>& part, [[maybe_unused]] const char* action,
            [[maybe_unused]] Value value = 0) const noexcept {
    if constexpr (NamingSync<Sync>) step(action, 8 * part.number() + static_cast<unsigned>(value));
  }
};

/// A step that is about no timer in particular.
template <class Sync, class Value = int>
void timer_step([[maybe_unused]] const char* action, [[maybe_unused]] Value value = 0) noexcept {
  if constexpr (NamingSync<Sync>) Sync::step(action, static_cast<std::uint64_t>(value));
}

}  // namespace ctlpool::detail
