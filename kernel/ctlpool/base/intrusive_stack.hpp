// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>

namespace ctlpool::detail {

template <class T>
struct StackLinks {
  T* newer = nullptr;
  T* older = nullptr;
};

/// Neither allocates nor searches, and any member can leave.
template <class T, StackLinks<T> T::*Links>
class IntrusiveStack {
 public:
  [[nodiscard]] T* top() const noexcept { return top_; }
  [[nodiscard]] T* bottom() const noexcept { return bottom_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void push(T& member) noexcept {
    member.*Links = {nullptr, top_};
    (top_ != nullptr ? (top_->*Links).newer : bottom_) = &member;
    top_ = &member;
    ++size_;
  }

  void remove(T& member) noexcept {
    const StackLinks<T> links = member.*Links;
    (links.older != nullptr ? (links.older->*Links).newer : bottom_) = links.newer;
    (links.newer != nullptr ? (links.newer->*Links).older : top_) = links.older;
    --size_;
  }

 private:
  T* top_ = nullptr;
  T* bottom_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace ctlpool::detail
