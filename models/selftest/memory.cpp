// SPDX-License-Identifier: MIT
// The memory model, the race detector and the heap.
#include <memory>
#include <sstream>

#include "selftest.hpp"

namespace ctlpool::model::selftest::memory {

using std::memory_order;

template <memory_order Store, memory_order Load>
void publishes() {
  Guarded<int> data;
  Atomic<bool> ready;
  race(Actor("writer",
             [&] {
               data.write() = 1;
               ready.store(true, Store);
             }),
       Actor("reader", [&] { expect(!ready.load(Load) || data.read() == 1, "not published"); }));
}

const Test publication("publication needs both the release and the acquire", [] {
  must_pass(publishes<memory_order::release, memory_order::acquire>);
  must_report("data race", publishes<memory_order::relaxed, memory_order::acquire>);
  must_report("data race", publishes<memory_order::release, memory_order::relaxed>);
});

template <memory_order Store, memory_order Load>
void stores_then_loads() {
  Atomic<int> left;
  Atomic<int> right;
  int seen[2] = {};
  const auto store_then_load = [](Atomic<int>& mine, const Atomic<int>& other) {
    mine.store(1, Store);
    return other.load(Load);
  };
  race(Actor("a", [&] { seen[0] = store_then_load(left, right); }),
       Actor("b", [&] { seen[1] = store_then_load(right, left); }));
  expect(seen[0] + seen[1] != 0, "neither saw the other");
}

const Test store_buffering("a store-then-load pair needs seq_cst on both", [] {
  must_pass(stores_then_loads<memory_order::seq_cst, memory_order::seq_cst>);
  must_report("neither saw", stores_then_loads<memory_order::release, memory_order::seq_cst>);
  must_report("neither saw", stores_then_loads<memory_order::seq_cst, memory_order::acquire>);
  must_pass(stores_then_loads<memory_order::release, memory_order::acquire>, {.stale_reads = 0});
});

// Each of these is a real bug that passes. The manual lists them, and this keeps the list true.
const Test blind_spots("what Relacy cannot see is still unseen", [] {
  must_pass([] {  // load buffering
    Atomic<int> left;
    Atomic<int> right;
    int seen[2] = {};
    const auto load_then_store = [](const Atomic<int>& other, Atomic<int>& mine) {
      const int value = other.load(memory_order::relaxed);
      mine.store(1, memory_order::relaxed);
      return value;
    };
    race(Actor("a", [&] { seen[0] = load_then_store(right, left); }),
         Actor("b", [&] { seen[1] = load_then_store(left, right); }));
    expect(seen[0] + seen[1] != 2, "each saw the other's later store");
  });
  must_pass([] {  // a relaxed store after the same thread's release store
    Guarded<int> data;
    Atomic<int> stage;
    race(Actor("writer",
               [&] {
                 data.write() = 1;
                 stage.store(1, memory_order::release);
                 stage.store(2, memory_order::relaxed);
               }),
         Actor("reader", [&] { expect(stage.load() != 2 || data.read() == 1, "not published"); }));
  });
  must_pass([] {  // a race on data that is not Guarded
    int plain = 0;
    race(Actor("a", [&] { ++plain; }), Actor("b", [&] { ++plain; }));
  });
});

const Test shared_ptr("std::shared_ptr orders nothing here, which is a false alarm", [] {
  must_report("data race", [] {
    auto first = std::make_shared<Guarded<int>>();
    auto second = first;
    race(Actor("a", [&] { (void)std::exchange(first, nullptr)->read(); }),
         Actor("b", [&] { (void)std::exchange(second, nullptr)->read(); }));
  });
});

const Test lifetime("a use after free is found, however the scenario is optimised", [] {
  must_report("use after destruction", [] {
    auto owner = std::make_unique<Atomic<int>>();
    const Atomic<int>* volatile dangling = owner.get();
    owner.reset();
    (void)dangling->load();
  });
  must_report("nothing orders this destruction", [] {
    auto condition = std::make_unique<Condition>();
    Condition& borrowed = *condition;
    Gate done;
    race(Actor("notifier",
               [&] {
                 done.open();
                 borrowed.notify_one();
               }),
         Actor("owner", [&] {
           done.wait();
           condition.reset();
         }));
  });
});

const Test heap("leaks and double frees are found", [] {
  static void* volatile block = nullptr;
  must_report("leaked", [] { block = ::operator new(8); });
  must_report("freed twice", [] {
    block = ::operator new(8);
    ::operator delete(block);
    ::operator delete(block);
  });
});

const Test one_allocator("the standard library shares the checked heap", [] {
  must_pass([] {
    std::ostringstream text;  // grows inside libstdc++, and is freed by inline code
    text << std::string(100, 'x') << 1.5;
    expect(std::runtime_error(text.str()).what()[0] == 'x', "garbled");
  });
});

const Test untracked("memory that outlives an execution is a leak, unless Untracked", [] {
  static std::vector<int> kept;
  must_pass([] {
    const Untracked guard;
    kept.push_back(1);
  });
  require(!kept.empty(), "the scenario ran");
});

}  // namespace ctlpool::model::selftest::memory
