// SPDX-License-Identifier: MIT
#include "coverage.hpp"

#include <algorithm>
#include <sstream>

#include "imports.hpp"
#include "modules.hpp"
#include "supervisor.hpp"

namespace ctlpool::check {
namespace {

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string about(double count) {
  std::ostringstream text;
  text.precision(1);
  text << std::scientific << count;
  if (count >= 1e9) return "about " + text.str();
  return "about " + with_commas(static_cast<std::uint64_t>(std::stod(text.str())));
}

std::string limits_of_search(const Coverage& coverage, const Rules& rules) {
  const GraphCoverage& graph = coverage.graph;
  std::string text =
      "\nLoad buffering is outside RC11, the memory model: no load saw a store that had not run.";
  text += "\nA schedule has at most " + counted(rules.timeouts, "early time-out");
  const std::string spurious = counted(rules.spurious, "spurious wake-up");
  if (graph.is_complete) {
    text += (rules.stale_reads != 0 ? " and " + spurious : ", " + spurious + " and 0 stale reads") +
            '.';
    if (graph.most_rounds != 0) {
      text += "\nA loop that counts its rounds was left in its first " +
              std::to_string(graph.followed_rounds) + " that read the same, or at its end.";
    }
    if (!graph.could_reuse || coverage.is_bound_enough) return text;
    return text + "\nFreed addresses and thread ids were used again only in the samples" +
           (coverage.bound ? ", and within " + counted(*coverage.bound, "preemption") : "") + '.';
  }
  text += ", " + spurious + " and " + counted(rules.stale_reads, "stale read") +
          ". Each counts as a preemption.";
  if (coverage.cut_a_loop)
    text += "\nSpins and long runs were cut short: only samples preempt every round of them.";
  if (coverage.has_weak_orders)
    text += "\nWithin a bound and in samples, stores take effect in the order in which they run.";
  return coverage.is_complete() ? text : text + coverage.shortfall();
}

}  // namespace

std::string counted(std::uint64_t count, const std::string& thing) {
  return with_commas(count) + ' ' + thing + (count == 1 ? "" : "s");
}

std::string Coverage::headline() const {
  const std::string sampled = counted(samples, "sampled schedule");
  if (!bound && !is_complete()) {
    return sampled + ", not exhaustive (and " + counted(executions, "execution") +
           " of a search that completed no bound)";
  }
  const bool cuts_loops = graph.is_complete ? graph.most_rounds != 0 : cut_a_loop;
  const std::string within = !is_complete() ? " within " + counted(*bound, "preemption")
                             : cuts_loops   ? " but for the late rounds of loops"
                                            : "";
  return "every schedule" + within + " (" +
         counted(graph.is_complete ? graph.executions : executions, "execution") + "), and " +
         sampled + (is_complete() ? "" : "; not exhaustive beyond that bound");
}

std::string Coverage::shortfall() const {
  const std::string subject = "\nThe search of every behaviour ";
  if (!graph.obstacle.empty()) return subject + "cannot follow " + graph.obstacle + '.';
  const std::uint64_t done = graph.executions + graph.blocked;
  const bool is_known = graph.estimate > 2.0 * static_cast<double>(done);
  return subject + "stopped after " + counted(done, "execution") +
         (is_known ? ", of " + about(*graph.estimate) : "") + '.';
}

std::string Coverage::progress() const {
  std::string text = counted(samples, "sample");
  if (bound) text += "; within " + counted(*bound, "preemption");
  const std::uint64_t done = graph.executions + graph.blocked;
  if (!graph.estimate || !graph.obstacle.empty()) return text;
  return text + "; " + counted(done, "execution") + " of " +
         about(std::max(*graph.estimate, static_cast<double>(done)));
}

std::string Coverage::limits(const Rules& rules) const {
  std::string text = limits_of_search(*this, rules);
  text +=
      rules.faults != 0
          ? "\nAt most " + counted(rules.faults, "call") +
                " of malloc or pthread_create failed, or got EINTR. Each counts as a preemption."
          : "\nNo malloc or pthread_create failed: --faults tries that.";
  if (most_threads == 1) text += "\nThe program started no thread.";
  if (!racy_sites.empty()) {
    text +=
        "\nData races were allowed, and " + counted(racy_sites.size(), "instruction") + " raced.";
  }
  if (drew_entropy)
    text += "\nThe program draws random numbers: only those that came up were tried.";
  for (const auto& [gap, place] : gaps) {
    text += '\n' + gap.first + (gap.second >= 0 ? ' ' + std::to_string(gap.second) : "") + ", " +
            place + '.';
  }
  std::string calls;
  for (const std::string& call : unmodelled_calls()) calls += (calls.empty() ? "" : ", ") + call;
  if (!calls.empty())
    text += "\nIt may call these, whose use of memory is not seen: " + calls + '.';
  if (!is_built_by_wrappers)
    text += "\nOf inline assembly, only locked instructions are seen: ctlpool-cc shows the rest.";
  text += "\nAtomics and plain accesses are seen only in code compiled for the checker";
  for (const Module& module : loaded_modules()) {
    if (module.author == Author::prebuilt) text += ", not in " + module.name();
  }
  return text + '.';
}

}  // namespace ctlpool::check
