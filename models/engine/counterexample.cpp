// SPDX-License-Identifier: MIT
#include "counterexample.hpp"

#include <algorithm>
#include <cctype>
#include <ostream>
#include <set>

namespace ctlpool::model {
namespace {

/// The last column is the place, which follows a ctl word with no bar between.
void print_table(std::ostream& out, const std::vector<std::vector<std::string>>& rows,
                 bool has_words) {
  std::vector<std::size_t> widths(rows[0].size() - 1);
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      line += "| " + row[column] + std::string(widths[column] + 1 - row[column].size(), ' ');
    }
    line += (has_words ? "   " : "| ") + row.back();
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace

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
  constexpr std::size_t most_lanes = 6;
  const std::vector<Step>& steps = counterexample.steps;
  std::set<unsigned> lanes;
  for (const Step& step : steps) lanes.insert(step.thread);
  const bool has_lanes = lanes.size() <= most_lanes;
  const bool has_words =
      std::any_of(steps.begin(), steps.end(), [](const Step& step) { return !step.word.empty(); });

  std::vector<std::vector<std::string>> rows{{"thread", "step"}};
  if (has_lanes) {
    rows[0].clear();
    for (const unsigned thread : lanes) rows[0].push_back(counterexample.threads[thread]);
  }
  if (has_words) rows[0].emplace_back("ctl word");
  rows[0].emplace_back("where");
  for (const Step& step : steps) {
    std::vector<std::string> row{counterexample.threads[step.thread], step.action};
    if (has_lanes) {
      row.clear();
      for (const unsigned thread : lanes) row.push_back(thread == step.thread ? step.action : "");
    }
    if (has_words) row.push_back(step.word);
    row.push_back(step.line == 0 ? step.file : step.file + ':' + std::to_string(step.line));
    rows.push_back(row);
  }
  print_table(out, rows, has_words);
}

void print_failure(std::ostream& out, const std::string& name, const Counterexample& failure,
                   const std::string& replay_command) {
  out << "FAIL " << name << "\nBroken promise: " << failure.promise << "\n  "
      << indented(failure.message) << '\n';
  if (!failure.steps.empty()) print_steps(out << '\n', failure);
  if (!replay_command.empty()) out << "\nReplay: " << replay_command << '\n';
  out.flush();
}

std::string indented(const std::string& text) {
  std::string result;
  for (const char letter : text) result += letter == '\n' ? "\n  " : std::string(1, letter);
  return result;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_./-").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace ctlpool::model
