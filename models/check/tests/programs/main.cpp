// SPDX-License-Identifier: MIT
#include <cstdio>
#include <string_view>
#include <vector>

#include "program.hpp"

void together(std::initializer_list<Body> bodies) {
  std::vector<std::thread> threads;
  for (const Body& body : bodies) threads.emplace_back(body);
  for (std::thread& thread : threads) thread.join();
}

int main(int count, char** arguments) {
  if (count == 1) {
    for (const auto& [name, body] : Program::all()) std::puts(name.data());
    return 0;
  }
  Program::all().at(arguments[1])(count > 2 && std::string_view(arguments[2]) == "buggy");
}
