// SPDX-License-Identifier: MIT
#include "evidence.hpp"

#include <iterator>
#include <sstream>

#include "json.hpp"

namespace ctlpool::model {
namespace {

std::string json_counts(const Counts& counts) {
  std::vector<std::pair<std::string, std::string>> fields;
  for (const auto& [name, count] : counts) fields.emplace_back(name, std::to_string(count));
  return json::object(fields);
}

std::string json_counterexample(const Counterexample& failure, const std::string& command) {
  std::vector<std::string> steps;
  for (const Step& step : failure.steps) {
    steps.push_back(json::object({{"thread", std::to_string(step.thread)},
                                  {"action", json::text(step.action)},
                                  {"file", json::text(step.file)},
                                  {"line", std::to_string(step.line)},
                                  {"word", json::text(step.word)}}));
  }
  return json::object({{"promise", json::text(failure.promise)},
                       {"message", json::text(failure.message)},
                       {"replay", json::text(command)},
                       {"threads", json::texts(failure.threads)},
                       {"steps", json::list(steps)}});
}

}  // namespace

void write_evidence(const Evidence& evidence) {
  std::istringstream promises(evidence.promises);
  json::Fields fields{
      {"bounds", json_counts(evidence.bounds)},
      {"counts", json_counts(evidence.counts)},
      {"promises", json::texts({std::istream_iterator<std::string>(promises), {}})}};
  if (!evidence.note.empty()) fields["note"] = json::text(evidence.note);
  if (evidence.failure)
    fields["counterexample"] = json_counterexample(*evidence.failure, evidence.replay_command);
  json::write_entry(evidence.kind, evidence.name, evidence.passed, evidence.seconds, fields);
}

}  // namespace ctlpool::model
