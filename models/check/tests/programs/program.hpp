// SPDX-License-Identifier: MIT
// The checker's test programs share one executable, so that the standard library compiles once:
// `programs NAME [right|buggy]`. A comment "<NAME>" marks a line that the report must name.
#pragma once

#undef NDEBUG
#include <cassert>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <thread>

using namespace std::chrono_literals;

struct Program {
  using Body = void (*)(bool buggy);

  Program(const char* name, Body body) { all()[name] = body; }

  static std::map<std::string_view, Body>& all() {
    static std::map<std::string_view, Body> programs;
    return programs;
  }
};

#define PROGRAM(name)                        \
  void name(bool buggy);                     \
  const Program name##_program(#name, name); \
  void name([[maybe_unused]] bool buggy)

using Body = std::function<void()>;

/// Runs each on a thread of its own, and waits for them.
void together(std::initializer_list<Body> bodies);
