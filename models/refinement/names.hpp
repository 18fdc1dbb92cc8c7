// SPDX-License-Identifier: MIT
// Ties the kernel's names for tasks to the spec's tasks. A step that moves a task leaves its thread
// owing that task's name, which for a pop is known only once the task is out of its cell.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "twin/state.hpp"

namespace ctlpool::model {

class TaskNames {
 public:
  using Objection = std::optional<std::string>;

  /// Before the spec's thread `role` takes the step, with the choice that it will make.
  [[nodiscard]] Objection step(unsigned thread, std::string_view action, std::uint64_t choice,
                               const spec::State& state, spec::Small role);
  [[nodiscard]] Objection tell(unsigned thread, std::string_view verb, std::uint64_t name);
  /// `next` is what the spec has that thread do next.
  [[nodiscard]] Objection start(std::uint64_t name, const spec::Todo& next);
  [[nodiscard]] Objection finish() const;

 private:
  struct Debt {
    const char* verb = "";
    spec::Small task = 0;
  };
  struct Known {
    std::uint64_t name = 0;
    bool has_started = false;
  };

  [[nodiscard]] static Debt debt_of(std::string_view action, std::uint64_t choice,
                                    const spec::State& state, const spec::Thread& thread);
  [[nodiscard]] Objection compare(std::string_view verb, std::uint64_t name, Debt debt) const;

  /// By thread, innermost last: moving a task runs the user's code, which may call the pool.
  std::array<std::vector<Debt>, spec::most_threads> debts_;
  std::array<Known, spec::most_tasks + 1> tasks_;
  std::vector<std::uint64_t> accepted_;
};

}  // namespace ctlpool::model
