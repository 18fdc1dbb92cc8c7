// SPDX-License-Identifier: MIT
// The FIFO queue alone, with two cells to a block, as its ends cross from one block to the next.
#include <array>
#include <ctlpool/model/model.hpp>
#include <ctlpool/queues/fifo.hpp>

namespace ctlpool::model::fifo_across_blocks {

using Fifo = ctlpool::detail::FifoQueue<ModelSync, unsigned>;

/// Items are distinct bits, so a sum shows one lost or doubled.
struct Ends {
  explicit Ends(std::uint64_t capacity = ctlpool::detail::no_bound) : fifo(capacity) {}

  bool push(unsigned item) {
    return fifo.offer(0, [&](unsigned& slot) { slot = item; }) == Fifo::Offer::accepted;
  }

  /// 0 if there is none.
  unsigned pop() {
    Fifo::Cursor cursor;
    unsigned item = 0;
    if (auto claim = fifo.claim(cursor)) {
      claim.take(item);
      expect(item != 0, "an empty cell was taken");
    }
    return item;
  }

  unsigned drain() {
    wind_down();
    unsigned sum = 0;
    while (const unsigned item = pop()) sum += item;
    return sum;
  }

  Fifo fifo;
};

void two_producers() {
  Ends ends;
  ends.push(1);
  unsigned taken = 0;
  race(Actor("producer a", [&] { ends.push(2); }), Actor("producer b", [&] { ends.push(4); }),
       Actor("consumer", [&] {
         expect(ends.pop() == 1, "the oldest item was overtaken");
         taken = ends.pop();
         taken += ends.pop();
       }));
  expect(taken + ends.drain() == 6, "an item was lost or doubled");
}

/// The first block is recycled while the tail needs a third.
void two_consumers() {
  Ends ends;
  for (const unsigned item : {1U, 2U, 4U, 8U}) ends.push(item);
  std::array<unsigned, 2> taken{};
  const auto take_two = [&](unsigned& sum) {
    const unsigned first = ends.pop();
    const unsigned second = ends.pop();
    expect(first != 0 && first < second, "a consumer got items out of order, or none");
    sum = first + second;
  };
  race(Actor("consumer a", [&] { take_two(taken[0]); }),
       Actor("consumer b", [&] { take_two(taken[1]); }), Actor("producer", [&] { ends.push(16); }));
  expect(taken[0] + taken[1] + ends.drain() == 31, "an item was lost or doubled");
}

void bounded() {
  Ends ends(2);
  ends.push(1);
  std::array<bool, 2> accepted{};
  race(Actor("producer a", [&] { accepted[0] = ends.push(2); }),
       Actor("producer b", [&] { accepted[1] = ends.push(4); }));
  expect(accepted[0] != accepted[1], "there was room for exactly one item");
  race(Actor("producer", [&] { accepted[0] = ends.push(8); }),
       Actor("consumer", [&] { ends.pop(); }));
  expect(accepted[0] || ends.push(8), "a freed place was not offered");
  expect(!ends.push(16), "the queue holds more than its capacity");
}

/// The pool sleeps and terminates on these two answers, so neither may be a guess.
void never_empty() {
  Ends ends;
  ends.push(1);
  race(Actor("mover",
             [&] {
               ends.push(2);
               ends.pop();
               ends.push(4);
               ends.fifo.close();
               ends.pop();
             }),
       Actor("watcher", [&] {
         expect(!ends.fifo.empty(), "NoStranding: a queue that always had an item seemed empty");
         expect(!ends.fifo.is_drained(), "Drains: a queue that always had an item seemed drained");
       }));
}

void out_of_memory() {
  Ends ends;
  set_up([&] {
    ends.push(1);
    ends.push(2);
  });
  std::array<unsigned, 2> lost{};
  const auto try_push = [&](unsigned item, unsigned& refused) {
    try {
      ends.push(item);
    } catch (const std::bad_alloc&) {
      refused = item;
    }
  };
  race(Actor("producer a", [&] { try_push(4, lost[0]); }),
       Actor("producer b", [&] { try_push(8, lost[1]); }));
  expect(lost[0] + lost[1] + ends.drain() == 15, "a failed offer changed the queue");
}

/// Emptied blocks are freed while a slow consumer still has an address, and a producer wants one.
void trim() {
  Ends ends;
  for (const unsigned item : {1U, 2U, 4U, 8U}) ends.push(item);
  ends.pop();
  ends.pop();
  std::array<unsigned, 2> taken{};
  const auto take_and_trim = [&](unsigned& item) {
    item = ends.pop();
    ends.fifo.trim();
  };
  race(Actor("consumer a", [&] { take_and_trim(taken[0]); }),
       Actor("consumer b", [&] { take_and_trim(taken[1]); }),
       Actor("producer", [&] { ends.push(16); }));
  expect(taken[0] + taken[1] + ends.drain() == 28, "an item was lost or doubled");
}

constexpr const char* promises = "OneFate NoStranding";

const Model two_producers_model({"fifo_across_blocks.two_producers", promises, {.preemptions = 4}},
                                two_producers);
const Model two_consumers_model({"fifo_across_blocks.two_consumers", promises, {.preemptions = 3}},
                                two_consumers);
const Model bounded_model({"fifo_across_blocks.bounded", promises, {.preemptions = 4}}, bounded);
const Model never_empty_model({"fifo_across_blocks.never_empty", promises, {.preemptions = 4}},
                              never_empty);
const Model out_of_memory_model({"fifo_across_blocks.out_of_memory",
                                 promises,
                                 {.preemptions = 4, .block_failures = 2}},
                                out_of_memory);
const Model trim_model({"fifo_across_blocks.trim", promises, {.preemptions = 4}}, trim);

}  // namespace ctlpool::model::fifo_across_blocks
