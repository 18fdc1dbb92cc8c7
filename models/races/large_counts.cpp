// SPDX-License-Identifier: MIT
// Two threads take permits as the count reaches each of its 29 bits, and its ceiling. A real pool
// never gets there, so the lifecycle starts there.
#include <cstdint>
#include <ctlpool/core/lifecycle.hpp>
#include <ctlpool/model/ctl_word.hpp>
#include <ctlpool/model/model.hpp>

namespace ctlpool::model::large_counts {

constexpr std::uint32_t ceiling = (1U << 29U) - 1;

void every_bit() {
  const std::uint32_t bound = 1U << choose(29);
  Lifecycle<ModelSync> lifecycle(CtlWord::from_bits(bound - 1));
  race(Actor("submitter a", [&] { (void)lifecycle.reserve_for_task(bound); }),
       Actor("submitter b", [&] { (void)lifecycle.reserve_for_task(bound); }));
  expect(lifecycle.load().count() == ctl::count_of(peek_ctl_word()),
         "CountExact: the count that is read is not the number of permits");
  expect(lifecycle.load().count() == bound, "WithinMax: there was room for exactly one permit");
}

void at_the_ceiling() {
  Lifecycle<ModelSync> lifecycle(CtlWord::from_bits(ceiling - 1));
  race(Actor("submitter a", [&] { (void)lifecycle.reserve_for_task(UINT32_MAX); }),
       Actor("submitter b", [&] { (void)lifecycle.reserve_for_task(UINT32_MAX); }));
  expect(peek_ctl_word() == ceiling, "CountExact: the count carried into the state");
}

constexpr const char* promises = "CountExact WithinMax";
const Model plain_model({"large_counts", promises, {.preemptions = 4}}, every_bit);
const Model ceiling_model({"large_counts.ceiling", promises, {.preemptions = 4}}, at_the_ceiling);

}  // namespace ctlpool::model::large_counts
