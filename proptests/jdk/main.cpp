// SPDX-License-Identifier: MIT
// jdk_replay FILE...: exits 0 if every script matches, 1 if one does not, 2 on unusable input.
#include <cstddef>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "ctlpool_subject.hpp"

namespace {

std::optional<std::string> mismatch_in(const jdk::Script& script) {
  try {
    jdk::CtlpoolSubject subject(script);
    return jdk::replay(script, subject);
  } catch (const std::invalid_argument& error) {
    throw jdk::TraceError(script.file + ":" + std::to_string(script.line) + ": " + error.what());
  }
}

bool matches(const std::string& file) {
  const std::vector<jdk::Script> scripts = jdk::read_trace(file);
  std::size_t matched = 0;
  std::size_t steps = 0;
  for (const jdk::Script& script : scripts) {
    if (const std::optional<std::string> mismatch = mismatch_in(script)) {
      std::cout << *mismatch << std::endl;
    } else {
      ++matched;
      steps += script.steps.size();
    }
  }
  std::cout << file << ": " << matched << " of " << scripts.size() << " scripts match (" << steps
            << " steps)" << std::endl;
  return matched == scripts.size();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: jdk_replay FILE.trace...\n";
    return 2;
  }
  try {
    bool all_match = true;
    for (int i = 1; i < argc; ++i) all_match = matches(argv[i]) && all_match;
    return all_match ? 0 : 1;
  } catch (const jdk::TraceError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
