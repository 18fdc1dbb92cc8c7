// SPDX-License-Identifier: MIT
// Lifecycle.tla in C++. Each action gives the next state, or nothing where it is not enabled.
#pragma once

#include <cstdint>
#include <optional>

#include "word.hpp"

namespace ctlpool::spec {

struct Lifecycle {
  using Next = std::optional<Lifecycle>;

  Word word;
  bool backlog = false;
  unsigned hooks = 0;

  friend bool operator==(const Lifecycle&, const Lifecycle&) = default;

  [[nodiscard]] Next reserve() const {
    if (word.state > Phase::shutdown) return {};
    return Lifecycle{{word.state, word.count + 1}, backlog, hooks};
  }

  [[nodiscard]] Next release() const {
    if (word.count == 0) return {};
    return Lifecycle{{word.state, word.count - 1}, backlog, hooks};
  }

  [[nodiscard]] Next advance(Phase target) const {
    if (word.state >= target) return {};
    return Lifecycle{{target, word.count}, backlog, hooks};
  }

  [[nodiscard]] Next tidy() const {
    const bool done = word.state == Phase::stop || (word.state == Phase::shutdown && !backlog);
    if (!done || word.count != 0) return {};
    return Lifecycle{{Phase::tidying, 0}, backlog, hooks + 1};
  }

  [[nodiscard]] Next terminate() const {
    if (word.state != Phase::tidying) return {};
    return Lifecycle{{Phase::terminated, word.count}, backlog, hooks};
  }

  [[nodiscard]] Lifecycle fill_or_empty() const { return {word, !backlog, hooks}; }

  /// [Next]_vars
  [[nodiscard]] bool may_become(const Lifecycle& next) const {
    return next == *this || next == reserve() || next == release() ||
           next == advance(Phase::shutdown) || next == advance(Phase::stop) || next == tidy() ||
           next == terminate() || next == fill_or_empty();
  }
};

}  // namespace ctlpool::spec
