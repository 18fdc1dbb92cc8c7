// SPDX-License-Identifier: MIT
// The same rounds at full speed and great length, watching memory and threads between them.
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>

#include "campaign.hpp"

namespace {

/// A number from /proc/self/status.
std::uint64_t status_field(const std::string& name) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != name) continue;
  std::uint64_t value = 0;
  stress::expect(static_cast<bool>(status >> value), "/proc/self/status can be read");
  return value;
}

struct Footprint {
  std::uint64_t threads;
  std::uint64_t heap_kib;      // in use
  std::uint64_t resident_kib;  // the queues' mapped blocks show only here

  static Footprint now() {
    // Linux lets a join return a moment before it stops counting the thread.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (status_field("Threads:") > 1 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
    malloc_trim(0);
    const struct mallinfo2 heap = mallinfo2();
    return {status_field("Threads:"), (heap.uordblks + heap.hblkhd) / 1024, status_field("VmRSS:")};
  }

  void print(const std::string& when) const {
    std::cout << when << ": threads " << threads << ", heap " << heap_kib << " KiB, resident "
              << resident_kib << " KiB" << std::endl;
  }
};

// For pages of code that have been touched since the start, and for glibc's cached stacks.
constexpr std::uint64_t heap_slack_kib = 256;
constexpr std::uint64_t resident_slack_kib = 8192;

}  // namespace

int main(int argc, char** argv) {
  const stress::Plan plan =
      stress::read_plan(argc, argv, {.tasks = 100'000'000, .longest_round = 400'000});
  mallopt(M_ARENA_MAX, 1);  // malloc_trim leaves free pages resident in every arena but the first
  stress::Campaign campaign(plan);
  const Footprint first = Footprint::now();
  first.print("at the start");
  Footprint most = first;
  for (std::uint64_t tenths = 0; !campaign.is_over();) {
    campaign.play_round();
    const Footprint now = Footprint::now();
    most = {std::max(most.threads, now.threads), std::max(most.heap_kib, now.heap_kib),
            std::max(most.resident_kib, now.resident_kib)};
    if (const std::uint64_t reached = campaign.offered() * 10 / plan.tasks; reached > tenths) {
      tenths = reached;
      now.print("after " + std::to_string(campaign.offered()) + " tasks");
    }
    stress::expect(now.threads == first.threads, "the thread count is flat");
    stress::expect(now.heap_kib <= first.heap_kib + heap_slack_kib, "the heap is flat");
    stress::expect(now.resident_kib <= first.resident_kib + resident_slack_kib,
                   "resident memory is flat");
  }
  most.print("at most, between pools");
  campaign.print();
}
