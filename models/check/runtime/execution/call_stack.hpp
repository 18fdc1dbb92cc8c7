// SPDX-License-Identifier: MIT
// The instrumented functions that a thread is in.
#pragma once

#include <algorithm>

#include "arena.hpp"

namespace ctlpool::check {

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
    const Frame frame{caller, function, bottom, frame_pointer, mix(hash(), caller), 0};
    if (depth_ == frames_.size()) frames_.push_back(frame);
    frames_[depth_++] = frame;
  }

  void leave() {
    if (depth_ != 0) --depth_;
    lasting_depth_ = std::min(lasting_depth_, depth_);
  }

  [[nodiscard]] unsigned depth() const { return depth_; }
  Frame& operator[](unsigned level) const { return frames_[level]; }
  [[nodiscard]] std::uint64_t hash() const { return depth_ == 0 ? 0 : frames_[depth_ - 1].hash; }

  void mark() { lasting_depth_ = depth_; }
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
