// SPDX-License-Identifier: MIT
#pragma once

#include <ctlpool/queues/fifo.hpp>

#include "weak_sync.hpp"

namespace ctlpool::weak {

/// The shipped FIFO, of positive numbers.
struct IntQueue : detail::FifoQueue<WeakSync, int> {
  using FifoQueue::FifoQueue;

  bool put(int item) {
    return offer(0, [item](int& slot) { slot = item; }) == Offer::accepted;
  }

  /// 0 if there is none.
  int take() {
    Cursor cursor;
    int item = 0;
    if (Claim won = claim(cursor)) won.take(item);
    return item;
  }

  /// With its first block in place, whose mutex would order what a check is about.
  void warm_up() {
    put(1);
    take();
  }
};

}  // namespace ctlpool::weak
