// SPDX-License-Identifier: MIT
// The conformance kit's main() under the model checker: one round of the scenario that it is given,
// or else a list of them all.
#undef NDEBUG
#include <algorithm>
#include <cassert>
#include <iostream>

#include "kit/isolate.hpp"
#include "kit/scenario.hpp"

namespace conformance {

bool is_model_checked() { return true; }

void expect(bool holds, const std::string& otherwise) {
  if (!holds) __assert_fail(otherwise.c_str(), __FILE__, __LINE__, __func__);
}

}  // namespace conformance

int main(int count, char** arguments) {
  const conformance::Adapter adapter = conformance::adapter();
  for (const conformance::Scenario& scenario : conformance::scenarios()) {
    if (count == 1) {
      const bool is_supported = std::includes(adapter.supports.begin(), adapter.supports.end(),
                                              scenario.needs.begin(), scenario.needs.end());
      std::cout << "scenario\t" << scenario.name << '\t' << scenario.promise << '\t'
                << (is_supported ? "" : scenario.needs_in_words) << '\n';
    } else if (scenario.name == arguments[1]) {
      scenario.play(adapter);
      return 0;
    }
  }
  return count == 1 ? 0 : 2;
}
