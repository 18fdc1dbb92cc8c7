// SPDX-License-Identifier: MIT
// Recognises a thread that goes round a loop in which nothing changes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cause.hpp"

namespace ctlpool::check {

class Spin {
 public:
  /// A later round of a spin is like these, so the search does not preempt it.
  static constexpr unsigned distinct_rounds = 3;

  /// `signature` is a hash of the step's call stack, its object, and what it finds or publishes.
  void step(std::uint64_t signature, const Cause* cause) {
    const unsigned version = cause != nullptr ? cause->version : 0;
    auto* look = std::find_if(looks_.begin(), looks_.end(),
                              [&](const Look& old) { return old.signature == signature; });
    is_new_ = look == looks_.end();
    if (is_new_) look = &looks_[next_++ % looks_.size()];
    if (is_new_ || look->version != version) ++news_;
    round_ = look->news == news_ ? look->round + 1 : 1;
    *look = {signature, cause, version, news_, round_};
  }

  /// How often the thread has taken its present step since it last met anything new.
  [[nodiscard]] unsigned round() const { return round_; }
  [[nodiscard]] bool is_spinning() const { return round_ > distinct_rounds; }
  [[nodiscard]] bool is_new_step() const { return is_new_; }

  [[nodiscard]] bool would_see_a_change() const {
    return std::any_of(looks_.begin(), looks_.end(), [this](const Look& look) {
      return look.news == news_ && look.cause != nullptr && look.cause->version != look.version;
    });
  }

 private:
  struct Look {
    std::uint64_t signature;
    const Cause* cause;
    unsigned version;
    unsigned news;
    unsigned round;
  };

  std::array<Look, 32> looks_{};
  unsigned next_ = 0;
  unsigned news_ = 0;  ///< Counts the steps that met something new.
  unsigned round_ = 0;
  bool is_new_ = false;
};

}  // namespace ctlpool::check
