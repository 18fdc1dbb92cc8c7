// SPDX-License-Identifier: MIT
// The instrumented functions that a thread is in.
#pragma once

#include <algorithm>

#include "arena.hpp"

namespace ctlpool::check {

/// By their numbers in unwinding tables.
#ifdef __aarch64__
inline constexpr std::array callee_saved_registers{19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
#else
inline constexpr std::array callee_saved_registers{3, 6, 12, 13, 14, 15};
#endif

struct Frame {
  Address caller;    ///< Where it returns to.
  Address function;  ///< One of its instructions.
  Address bottom;    ///< Its locals are from here up.
  Address frame_pointer;
  std::uint64_t hash;  ///< Of all the callers.
  StackId traced;      ///< The callers, once a trace has needed them.
};

class CallStack {
 public:
  void enter(Address caller, Address function, Address bottom, Address frame_pointer) {
    while (depth_ != 0 && frames_[depth_ - 1].bottom <= bottom) leave();  // after a longjmp
    const std::uint64_t whole = mix(hash(), caller);
    if (depth_ == frames_.size()) frames_.push_back({});
    frames_[depth_++] = {caller, function, bottom, frame_pointer, whole, 0};
  }

  void leave() {
    if (depth_ != 0) --depth_;
    lasting_depth_ = std::min(lasting_depth_, depth_);
  }

  [[nodiscard]] unsigned depth() const { return depth_; }
  Frame& operator[](unsigned level) const { return frames_[level]; }
  [[nodiscard]] std::uint64_t hash() const { return depth_ == 0 ? 0 : frames_[depth_ - 1].hash; }

  void mark() { lasting_depth_ = depth_; }
  [[nodiscard]] unsigned lasting_depth() const { return lasting_depth_; }
  /// The bottom of the frames that have lasted since mark(). Below it, the stack also holds what
  /// the runtime's own calls left there.
  [[nodiscard]] Address lasting_bottom() const {
    return lasting_depth_ == 0 ? ~Address{0} : frames_[lasting_depth_ - 1].bottom;
  }

 private:
  List<Frame> frames_;
  unsigned depth_ = 0;
  unsigned lasting_depth_ = 0;
};

}  // namespace ctlpool::check
