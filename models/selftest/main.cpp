// SPDX-License-Identifier: MIT
#include <iostream>

#include "selftest.hpp"

int main() {
  int failures = 0;
  for (const auto* test : ctlpool::model::selftest::Test::all()) {
    try {
      test->body();
      std::cout << "pass " << test->name << std::endl;
    } catch (const std::exception& error) {
      std::cout << "FAIL " << test->name << ", " << error.what() << std::endl;
      ++failures;
    }
  }
  return failures == 0 ? 0 : 1;
}
