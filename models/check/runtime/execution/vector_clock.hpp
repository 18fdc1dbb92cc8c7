// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <span>

#include "arena.hpp"

namespace ctlpool::check {

/// For each thread, the last of its epochs that happens before some point. Epochs start at 1, and a
/// thread enters the next after each release.
class VectorClock {
 public:
  [[nodiscard]] unsigned size() const { return epochs_.size(); }
  unsigned operator[](unsigned thread) const { return thread < size() ? epochs_[thread] : 0; }

  [[nodiscard]] std::span<const unsigned> epochs() const { return {epochs_.begin(), size()}; }
  [[nodiscard]] bool includes(const VectorClock& other) const {
    for (unsigned thread = 0; thread < other.size(); ++thread) {
      if (other[thread] > (*this)[thread]) return false;
    }
    return true;
  }

  void set(unsigned thread, unsigned epoch) {
    while (size() <= thread) epochs_.push_back(0);
    epochs_[thread] = epoch;
  }

  void join(const VectorClock& other) {
    while (size() < other.size()) epochs_.push_back(0);
    for (unsigned thread = 0; thread < other.size(); ++thread) {
      epochs_[thread] = std::max(epochs_[thread], other.epochs_[thread]);
    }
    fences = std::max(fences, other.fences);
  }

  void clear() {
    epochs_.clear();
    fences = 0;
  }

  /// The number of the last seq_cst fence that happens before the point.
  unsigned fences = 0;

 private:
  List<unsigned> epochs_;
};

}  // namespace ctlpool::check
