// SPDX-License-Identifier: MIT
// machine CODE [FILE]: runs a litmus test, and adds its outcome to the file.
#include <array>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>

#include "code.hpp"

namespace {

using litmus::Instruction;
using namespace std::chrono_literals;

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
    while (operation == 'S') {
      if (const int value = place.value.load(order)) return value;
    }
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

}  // namespace

int main(int count, char** arguments) {
  const litmus::Code code = litmus::parse(arguments[1]);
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
  outcome +=
      '/' + std::to_string(machine.places[0].value) + std::to_string(machine.places[1].value);
  if (count > 2) std::ofstream(arguments[2], std::ios::app) << outcome + '\n';
}
