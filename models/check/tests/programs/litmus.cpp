// SPDX-License-Identifier: MIT
// The litmus tests of the C++ memory model. $LITMUS has one, as threads separated by '|':
//
//   "Wx1:rel Ry:acq | Wy1:rel Rx:acq"
//
// W stores, R loads, A adds, C is a CAS from 0, F a fence; L and U lock and unlock, T tries to
// lock, P waits on the lock's condition for a while and N notifies it. The outcome is what each R,
// A, C, T and P returned, in the order written, and then the last values of x and y.
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <sstream>
#include <vector>

#include "program.hpp"

namespace {

struct Instruction {
  char operation;
  std::size_t place;
  int operand;
  std::memory_order order;
};

struct Machine {
  struct alignas(8) Place {
    std::atomic<int> value = 0;
    std::mutex mutex;
    std::condition_variable condition;
  };
  std::array<Place, 3> places;

  /// Returns -1 if it has no result.
  int run(const Instruction& instruction) {
    const auto [operation, index, operand, order] = instruction;
    Place& place = places.at(index);
    int seen = 0;
    if (operation == 'R') return place.value.load(order);
    if (operation == 'A') return place.value.fetch_add(operand, order);
    if (operation == 'C')
      return place.value.compare_exchange_strong(seen, operand, order) ? 0 : seen;
    if (operation == 'T') return std::unique_lock(place.mutex, std::try_to_lock) ? 1 : 0;
    if (operation == 'P') {
      std::unique_lock lock(place.mutex);
      return place.condition.wait_for(lock, 1s) == std::cv_status::timeout ? 0 : 1;
    }
    if (operation == 'W') place.value.store(operand, order);
    if (operation == 'F') std::atomic_thread_fence(order);
    if (operation == 'L') place.mutex.lock();
    if (operation == 'U') place.mutex.unlock();
    if (operation == 'N') place.condition.notify_one();
    return -1;
  }
};

Instruction parse_instruction(const std::string& word) {
  const std::memory_order order = word.ends_with(":rlx")   ? std::memory_order_relaxed
                                  : word.ends_with(":acq") ? std::memory_order_acquire
                                  : word.ends_with(":rel") ? std::memory_order_release
                                  : word.ends_with(":ar")  ? std::memory_order_acq_rel
                                                           : std::memory_order_seq_cst;
  if (word[0] == 'F') return {'F', 0, 0, order};
  return {word[0], static_cast<std::size_t>(word[1] - 'x'), std::atoi(word.c_str() + 2), order};
}

PROGRAM(litmus) {
  std::vector<std::vector<Instruction>> code(1);
  std::istringstream text(std::getenv("LITMUS"));
  for (std::string word; text >> word;) {
    word == "|" ? (void)code.emplace_back() : code.back().push_back(parse_instruction(word));
  }
  Machine machine;
  std::vector<std::string> results(code.size());
  std::vector<std::thread> threads;
  for (std::size_t thread = 0; thread < code.size(); ++thread) {
    threads.emplace_back([&, thread] {
      for (const Instruction& instruction : code[thread]) {
        const int result = machine.run(instruction);
        if (result >= 0) results[thread] += std::to_string(result);
      }
    });
  }
  std::string outcome;
  for (std::size_t thread = code.size(); thread-- != 0;) {
    threads[thread].join();
    outcome.insert(0, results[thread]);
  }
  note_outcome(outcome + '/' + std::to_string(machine.places[0].value) +
               std::to_string(machine.places[1].value));
}

}  // namespace
