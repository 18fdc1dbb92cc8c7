// SPDX-License-Identifier: MIT
#include "counterexample.hpp"

#include <algorithm>
#include <iomanip>
#include <ostream>

namespace ctlpool::model {

std::vector<Step> abridge(const std::vector<Step>& steps) {
  std::vector<Step> kept;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].in_set_up) continue;
    const unsigned thread = steps[i].thread;
    const bool opens = i > 0 && steps[i - 1].thread != thread;
    const bool closes = i + 1 == steps.size() || steps[i + 1].thread != thread;
    if (!steps[i].routine || opens || closes) kept.push_back(steps[i]);
  }
  return kept;
}

void print_steps(std::ostream& out, const Counterexample& counterexample) {
  const std::vector<std::string>& threads = counterexample.threads;
  std::vector<std::size_t> widths(threads.size());
  std::transform(threads.begin(), threads.end(), widths.begin(),
                 [](const std::string& name) { return name.size(); });
  for (const Step& step : counterexample.steps) {
    widths[step.thread] = std::max(widths[step.thread], step.action.size());
  }

  const auto print_row = [&](auto cell, const std::string& word, const std::string& where) {
    out << std::left;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      out << "| " << std::setw(static_cast<int>(widths[thread] + 1)) << cell(thread);
    }
    out << "| " << std::setw(where.empty() ? 0 : 13) << word << where << '\n';
  };
  print_row([&](std::size_t thread) { return threads[thread]; }, "ctl word", "where");
  for (const Step& step : counterexample.steps) {
    const std::string where = step.line == 0 ? "" : step.file + ':' + std::to_string(step.line);
    print_row([&](std::size_t thread) { return thread == step.thread ? step.action : ""; },
              step.word, where);
  }
}

}  // namespace ctlpool::model
