// SPDX-License-Identifier: MIT
// Every operation that is weaker than seq_cst. The checker itself reports a data race, or a use of
// a block that has been freed.
#include <ctlpool/base/counter.hpp>

#include "int_queue.hpp"

namespace ctlpool::weak {

/// Two producers and a consumer, across the end of a block.
CHECK(items_are_published) {
  IntQueue queue;
  queue.warm_up();
  int taken = 0;
  race([&] { queue.put(1); }, [&] { queue.put(2); }, [&] { taken = queue.take(); });
  while (const int item = queue.take()) taken += item;
  expect(taken == 3, "an item was lost or doubled");
}

/// One consumer recycles a block while the other is still in it, and a producer reuses it.
CHECK(cells_are_reused) {
  IntQueue queue;
  queue.put(1);
  queue.put(2);
  int first = 0;
  int second = 0;
  race([&] { first = queue.take(); }, [&] { second = queue.take(); }, [&] { queue.put(4); });
  expect(first + second == 3 && queue.take() == 4, "a reused cell gave the wrong item");
}

/// Two producers share the cached head of a full queue, while a consumer makes room for one.
CHECK(cached_head_keeps_the_bound) {
  IntQueue queue(1);
  queue.put(1);
  bool first = false;
  bool second = false;
  race([&] { first = queue.put(2); }, [&] { second = queue.put(2); }, [&] { queue.take(); });
  expect(!first || !second, "the queue went past its capacity");
  expect(first || second || queue.put(2), "an old head made an empty queue full");
}

CHECK(counts_add_up) {
  detail::Counter shared;
  detail::Counter owned;
  race(
      [&] {
        shared.increment();
        owned.add(2);
      },
      [&] {
        shared.increment();
        const std::uint64_t seen = owned.get();
        expect(seen == 0 || seen == 2, "a count was torn");
      });
  expect(shared.get() == 2 && owned.get() == 2, "a count was lost");
}

}  // namespace ctlpool::weak
