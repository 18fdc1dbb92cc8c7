// SPDX-License-Identifier: MIT
#include "shrink.hpp"

#include <algorithm>
#include <chrono>

namespace ctlpool::check {

void shrink(Launcher& launcher, const Rules& rules, Trouble& trouble,
            const std::atomic<bool>& interrupt) {
  if (trouble.script.sample || trouble.script.of_graph) return;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  const auto size_of = [](const Script& script) {
    return std::pair(script.preemptions(), script.choices.size());
  };
  const auto fails_without = [&](std::size_t first, std::size_t count) {
    Script shorter = trouble.script;
    const auto begin = shorter.choices.begin() + static_cast<std::ptrdiff_t>(first);
    shorter.choices.erase(begin, begin + static_cast<std::ptrdiff_t>(count));
    launcher.load({.mode = Plan::Mode::imitate, .rules = rules}, shorter);
    const Verdict verdict = launcher.run(&interrupt);
    if (verdict.kind != Verdict::Kind::bug || verdict.promise != trouble.verdict.promise ||
        size_of(launcher.script()) >= size_of(trouble.script)) {
      return false;
    }
    trouble.verdict = verdict;
    trouble.script = launcher.script();
    return true;
  };

  for (std::size_t count = trouble.script.choices.size(); count != 0;) {
    bool shrank = false;
    for (std::size_t first = 0; first < trouble.script.choices.size();) {
      if (interrupt || std::chrono::steady_clock::now() > deadline) return;
      if (fails_without(first, std::min(count, trouble.script.choices.size() - first))) {
        shrank = true;
      } else {
        first += count;
      }
    }
    if (count > 1 || !shrank) count /= 2;
  }
}

}  // namespace ctlpool::check
