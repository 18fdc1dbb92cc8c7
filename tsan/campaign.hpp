// SPDX-License-Identifier: MIT
// Round after round until enough tasks have been offered.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <span>
#include <vector>

#include "plan.hpp"
#include "round.hpp"

namespace stress {

class Campaign {
 public:
  explicit Campaign(const Plan& plan)
      : plan_(plan), dice_(plan.seed), entries_(plan.longest_round) {
    std::cout << "--tasks " << plan.tasks << " --seed " << plan.seed << std::endl;
  }

  [[nodiscard]] std::uint64_t offered() const { return sum_.tasks.offered; }
  [[nodiscard]] bool is_over() const { return offered() >= plan_.tasks; }

  void play_round() {
    using ctlpool::Queue;
    alarm(120);  // a round that hangs ends the process
    const Queue queue = dice_.pick({Queue::unbounded(), Queue::bounded(2000), Queue::bounded(1),
                                    Queue::bounded(16), Queue::handoff(), Queue::priority()});
    const bool has_timers = dice_.one_in(5);
    // Most rounds are short, for many shutdowns. Where every task costs a thread switch, all are.
    const bool is_long = !has_timers && queue.capacity() > 16 && dice_.one_in(2);
    const std::size_t tasks = 100 + dice_.below(entries_.size() / (is_long ? 1 : 20) - 100);
    const std::span<Entry> entries = std::span(entries_).first(tasks);
    add(has_timers ? Round<ctlpool::ScheduledPool>(queue, entries, dice_.split()).play()
                   : Round<ctlpool::ThreadPool>(queue, entries, dice_.split()).play());
  }

  void print() const {
    std::cout << offered() << " tasks, each with one fate:\n";
    for (std::size_t i = 0; i < fate_names.size(); ++i) {
      std::cout << "  " << fate_names[i] << ": " << sum_.tasks.fates[i] << '\n';
    }
    std::cout << rounds_ << " pools shut down, " << sum_.resizes << " resizes, " << sum_.threads
              << " threads (at most " << sum_.most_threads << " seen at once), "
              << sum_.failed_starts << " failed starts (which cancelled " << sum_.abandoned
              << " queued tasks)" << std::endl;
  }

 private:
  void add(const Report& round) {
    ++rounds_;
    sum_.tasks.offered += round.tasks.offered;
    for (std::size_t i = 0; i < fate_names.size(); ++i) sum_.tasks.fates[i] += round.tasks.fates[i];
    sum_.resizes += round.resizes;
    sum_.threads += round.threads;
    sum_.most_threads = std::max(sum_.most_threads, round.most_threads);
    sum_.failed_starts += round.failed_starts;
    sum_.abandoned += round.abandoned;
  }

  const Plan plan_;
  Dice dice_;
  std::vector<Entry> entries_;
  std::uint64_t rounds_ = 0;
  Report sum_;
};

}  // namespace stress
