// SPDX-License-Identifier: MIT
// Many short lives of a pool, for ThreadSanitizer.
#include "campaign.hpp"
#include "waiters.hpp"

int main(int argc, char** argv) {
  const stress::Plan plan =
      stress::read_plan(argc, argv, {.tasks = 300'000, .longest_round = 8'000});
  stress::Campaign campaign(plan);
  while (!campaign.is_over()) campaign.play_round();
  campaign.print();
  stress::Dice dice(plan.seed);
  for (int round = 0; round < 200; ++round) {
    alarm(120);
    stress::race_batches<ctlpool::ThreadPool>(dice);
    stress::race_batches<ctlpool::ScheduledPool>(dice);
    stress::race_coroutines(dice);
  }
}
