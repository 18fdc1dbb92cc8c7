// SPDX-License-Identifier: MIT
#include "evidence.hpp"

#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace ctlpool::model {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

std::string json_text(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') {
      std::array<char, 8> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", static_cast<unsigned char>(letter));
      json += escape.data();
    } else {
      json += letter;
    }
  }
  return json + '"';
}

template <class Items, class ToJson>
std::string json_join(char open, const Items& items, ToJson to_json, char close) {
  std::string json(1, open);
  for (const auto& item : items) json += (json.size() > 1 ? ", " : "") + to_json(item);
  return json + close;
}

std::string json_object(const Fields& fields) {
  const auto member = [](const auto& field) {
    return json_text(field.first) + ": " + field.second;
  };
  return json_join('{', fields, member, '}');
}

std::string json_counts(const Counts& counts) {
  Fields fields;
  for (const auto& [name, count] : counts) fields.emplace_back(name, std::to_string(count));
  return json_object(fields);
}

std::string json_words(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream in(text);
  for (std::string word; in >> word;) words.push_back(word);
  return json_join('[', words, json_text, ']');
}

std::string json_step(const Step& step) {
  return json_object({{"thread", std::to_string(step.thread)},
                      {"action", json_text(step.action)},
                      {"file", json_text(step.file)},
                      {"line", std::to_string(step.line)},
                      {"word", json_text(step.word)}});
}

std::string json_counterexample(const Counterexample& failure, const std::string& command) {
  return json_object({{"promise", json_text(failure.promise)},
                      {"message", json_text(failure.message)},
                      {"replay", json_text(command)},
                      {"threads", json_join('[', failure.threads, json_text, ']')},
                      {"steps", json_join('[', failure.steps, json_step, ']')}});
}

}  // namespace

void write_evidence(const std::string& folder, const Evidence& evidence) {
  Fields fields{{"kind", json_text(evidence.kind)},
                {"name", json_text(evidence.name)},
                {"verdict", json_text(evidence.passed ? "pass" : "fail")},
                {"bounds", json_counts(evidence.bounds)},
                {"counts", json_counts(evidence.counts)},
                {"seconds", std::to_string(evidence.seconds)},
                {"promises", json_words(evidence.promises)}};
  if (!evidence.note.empty()) fields.emplace_back("note", json_text(evidence.note));
  if (evidence.failure) {
    fields.emplace_back("counterexample",
                        json_counterexample(*evidence.failure, evidence.replay_command));
  }
  const std::string path = folder + '/' + evidence.kind + '.' + evidence.name + ".json";
  std::ofstream file(path);
  file << json_object(fields) << '\n';
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace ctlpool::model
