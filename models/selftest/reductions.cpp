// SPDX-License-Identifier: MIT
// The search reaches every order, and its reductions lose no outcome.
#include <array>
#include <cstdlib>
#include <iostream>
#include <random>
#include <set>

#include "selftest.hpp"

namespace ctlpool::model::selftest::reductions {

using namespace std::chrono_literals;

/// A digest of what each of three threads saw.
using Outcome = std::array<std::uint64_t, 3>;
std::set<Outcome> outcomes;

void keep(const Outcome& outcome) {
  const Untracked untracked;
  outcomes.insert(outcome);
}

std::set<Outcome> explore(const Model& model, const Effort& effort, std::uint64_t& executions) {
  outcomes.clear();
  const Result result = check(model, effort);
  require(!result.failure, verdict(result));
  executions += result.executions;
  return outcomes;
}

const Test every_order("three threads' two critical sections each come in all 90 orders", [] {
  const Model model({.name = "selftest"}, [] {
    Mutex mutex;
    Guarded<std::uint64_t> order;
    const auto enter_twice = [&](std::uint64_t name) {
      for (int i = 0; i < 2; ++i) {
        const Lock lock(mutex);
        order.write() = order.read() * 4 + name;
      }
    };
    race(Actor("a", [&] { enter_twice(1); }), Actor("b", [&] { enter_twice(2); }),
         Actor("c", [&] { enter_twice(3); }));
    keep({order.read()});
  });
  std::uint64_t executions = 0;
  require(explore(model, {.preemptions = 3}, executions).size() == 90, "6! / (2! 2! 2!)");
  require(explore(model, {.preemptions = 0}, executions).size() == 6, "3!");
});

struct Instruction {
  enum Kind { load, store, add, swap_if, section, nested, wait, notify, clock, spawn, spin, kinds };
  Kind kind;
  unsigned object;
  bool weak;
};

/// Programs that cannot deadlock: locks nest in one order, waits are timed, spins are answered.
class Machine {
 public:
  static inline std::array<std::vector<Instruction>, 3> program;

  std::uint64_t run(unsigned thread) {
    std::uint64_t seen = 0;
    for (const Instruction& next : program[thread]) seen = seen * 31 + perform(thread, next);
    if (thread == 0) first_is_done_.store(true, std::memory_order_release);
    return seen;
  }

 private:
  std::uint64_t perform(unsigned thread, const Instruction& next) {
    Atomic<unsigned>& atomic = atomics_[next.object];
    const unsigned side = next.object % 2;
    const auto order = next.weak ? std::memory_order_relaxed : std::memory_order_seq_cst;
    unsigned expected = 0;
    switch (next.kind) {
      case Instruction::load:
        return atomic.load(order);
      case Instruction::store:
        atomic.store(thread + 1, order);
        return 0;
      case Instruction::add:
        return atomic.fetch_add(4, order);
      case Instruction::swap_if:
        return atomic.compare_exchange_weak(expected, thread + 1, order) ? 1 : 2 + expected;
      case Instruction::section:
        return in_section(side, [&] { return next.weak ? 0 : atomic.load(); });
      case Instruction::nested:
        return in_section(0, [&] { return in_section(1, [] { return 0U; }); });
      case Instruction::wait:
        return wait(side, next.weak ? 1s : 2s);
      case Instruction::notify:
        next.weak ? conditions_[side].notify_one() : conditions_[side].notify_all();
        return 0;
      case Instruction::clock:
        return static_cast<std::uint64_t>((ModelSync::now() - start_) / 1s);
      case Instruction::spawn:
        if (!std::exchange(has_spawned_[thread], true)) {
          race(Actor("child", [&] { expected = atomic.exchange(9); }));
        }
        return expected;
      default:
        while (thread != 0 && !first_is_done_.load(std::memory_order_acquire)) ModelSync::yield(0);
        return 0;
    }
  }

  template <class Inside>
  unsigned in_section(unsigned side, Inside inside) {
    const Lock lock(mutexes_[side]);
    const unsigned turn = ++turns_[side].write();
    return turn * 16 + inside();
  }

  unsigned wait(unsigned side, std::chrono::seconds patience) {
    Lock lock(mutexes_[side]);
    return conditions_[side].wait_until(lock, start_ + patience) ? 1 + turns_[side].read() : 0;
  }

  std::array<Atomic<unsigned>, 4> atomics_;
  std::array<Mutex, 2> mutexes_;
  std::array<Condition, 2> conditions_;
  std::array<Guarded<unsigned>, 2> turns_;
  std::array<bool, 3> has_spawned_{};
  Atomic<bool> first_is_done_;
  detail::TimePoint start_ = ModelSync::now();
};

void run_program() {
  Machine machine;
  Outcome outcome{};
  race(Actor("a", [&] { outcome[0] = machine.run(0); }),
       Actor("b", [&] { outcome[1] = machine.run(1); }),
       Actor("c", [&] { outcome[2] = machine.run(2); }));
  keep(outcome);
}

const Test same_outcomes("random programs have the same outcomes with and without them", [] {
  const unsigned programs = std::getenv("CTLPOOL_DEEP") != nullptr ? 2000 : 150;
  std::uint64_t full = 0;
  std::uint64_t reduced = 0;
  for (unsigned seed = 0; seed < programs; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
    for (std::vector<Instruction>& thread : Machine::program) {
      thread.resize(1 + below(4));
      for (Instruction& next : thread) {
        next = {static_cast<Instruction::Kind>(below(Instruction::kinds)), below(4), below(2) == 0};
      }
    }
    const Bounds bounds{.timeouts = below(2), .spurious = below(2), .time_passes = true};
    const Model model({.name = "selftest", .bounds = bounds}, run_program);
    const unsigned preemptions = 1 + below(2);
    require(explore(model, {.preemptions = preemptions, .reduce = false}, full) ==
                explore(model, {.preemptions = preemptions}, reduced),
            "the program of seed " + std::to_string(seed));
  }
  std::cout << programs << " programs: " << full << " executions, " << reduced << " reduced\n";
  require(reduced < full / 2, "the reductions reduce");
});

}  // namespace ctlpool::model::selftest::reductions
