// SPDX-License-Identifier: MIT
// The constants and variables of Futures.tla, in C++. That module says what each is for.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "../rule.hpp"

namespace ctlpool::spec::futures {

/// Numbered as the kernel's step events report them.
// clang-format off
enum class Phase : Small {
  queued, disowned, running, running_outside, last_run, settling, done, cancelled,
};

enum class Entry : Small { pooled, outside, spent, gone, promised, claimed };

enum class At : Small {
  idle, run_body, run_ended, end_series_cas, release_last,
  cancel_cas, last_run_cas, say_true, say_false, say_either, drop_cas,
  write_ending, write_either, publish,
};
// clang-format on

struct Constants {
  bool periodic = false;
  bool composed = false;
};

struct Thread {
  At at = At::idle;
  Phase seen = Phase::queued;
  bool cancels = false;

  [[nodiscard]] At now() const { return at; }
};

struct State {
  Phase phase = Phase::queued;
  Phase result = Phase::running;
  Entry entry = Entry::pooled;
  Small runs = 0;
  bool cancelled = false;
  std::array<Small, 3> padding{};  // to whole words
  std::array<Thread, 8> threads{};

  [[nodiscard]] bool is_unrun() const { return phase <= Phase::disowned; }
  [[nodiscard]] bool is_settled() const { return phase >= Phase::done; }
};

struct Move {
  const Constants& constants;
  State& future;
  Thread& me;  ///< Idle, until the action says where it goes on.
  Thread was;
  std::uint64_t choice;
};

/// See rule.hpp.
struct Twin {
  using Constants = futures::Constants;
  using State = futures::State;
  using Move = futures::Move;
  using Rule = RuleAt<At, Move>;

  [[nodiscard]] static State init(const Constants& constants);
  [[nodiscard]] static std::span<const Rule> rules();
  [[nodiscard]] static Move move(const Constants& constants, State& state, Small thread,
                                 Choice choice);
  [[nodiscard]] static const char* broken_in(const Constants& constants, const State& state);
  [[nodiscard]] static const char* broken_by(const State& before, Small thread, const State& after);
};

}  // namespace ctlpool::spec::futures
