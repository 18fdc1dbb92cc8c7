// SPDX-License-Identifier: MIT
// Compares the shipped word's functions with the spec's: on all 2^32 values in the deep tier, and
// otherwise on the lowest and highest counts under each of the eight state codes.
#include <cstdint>
#include <cstdlib>
#include <ctlpool/core/word.hpp>
#include <iostream>
#include <string>

#include "explorer/evidence.hpp"
#include "twin/word.hpp"

namespace {

using ctlpool::CtlWord;
using ctlpool::RunState;
namespace spec = ctlpool::spec;

/// The first function that disagrees on `bits`, or null.
const char* disagreement(std::uint32_t bits) {
  const CtlWord word = CtlWord::from_bits(bits);
  const auto [state, count] = spec::unpack(bits);

  if (word.bits() != bits) return "bits";
  if (word.count() != count) return "count";
  if (static_cast<spec::Phase>(word.state()) != state) return "state";
  if (CtlWord(static_cast<RunState>(state), count).bits() != bits) return "the constructor";
  if (word.is_running() != (state == spec::Phase::running)) return "is_running";
  if (count < spec::largest_count && word.plus_permit().bits() != spec::pack({state, count + 1})) {
    return "plus_permit";
  }
  if (count > 0 && word.minus_permit().bits() != spec::pack({state, count - 1})) {
    return "minus_permit";
  }
  for (const std::uint32_t bound : {0U, count, count + 1, spec::largest_count, UINT32_MAX}) {
    if (word.has_room_below(bound) != spec::has_room({state, count}, bound)) {
      return "has_room_below";
    }
  }
  for (const RunState other : {RunState::running, RunState::shutdown, RunState::stop,
                               RunState::tidying, RunState::terminated}) {
    const auto phase = static_cast<spec::Phase>(other);
    if (word.at_least(other) != (state >= phase)) return "at_least";
    if (word.with_state(other).bits() != spec::pack({phase, count})) return "with_state";
  }
  return nullptr;
}

struct Sweep {
  std::uint64_t values = 0;
  std::string failure;

  void compare(std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t bits = first; bits < end && failure.empty(); ++bits, ++values) {
      if (const char* function = disagreement(static_cast<std::uint32_t>(bits))) {
        failure = std::string(function) + " differs from the spec on " + std::to_string(bits);
      }
    }
  }
};

}  // namespace

int main() {
  const spec::Evidence evidence("proof", "word_sweep");
  const char* deep = std::getenv("CTLPOOL_DEEP");  // NOLINT(concurrency-mt-unsafe): one thread
  const bool all = deep != nullptr && std::string(deep) == "1";
  const std::uint64_t margin = all ? spec::count_range / 2 : 65'536;

  Sweep sweep;
  for (std::uint64_t base = 0; base <= UINT32_MAX; base += spec::count_range) {
    sweep.compare(base, base + margin);
    sweep.compare(base + spec::count_range - margin, base + spec::count_range);
  }

  std::cout << sweep.values << " values compared. " << sweep.failure << '\n';
  const char* range = all ? "all 2^32" : "65536 at each end of each state's counts";
  return evidence.conclude(
      sweep.failure.empty(),
      {{"bounds", spec::json::object({{"values", spec::json::text(range)}})},
       {"counts", spec::json::object({{"values", std::to_string(sweep.values)}})},
       {"promises", spec::json::texts({"CountExact"})},
       {"note", spec::json::text(sweep.failure)}});
}
