// SPDX-License-Identifier: MIT
// Replays the kernel's step events on the spec. Each must be an enabled action of the thread that
// took it, and must report the value that the spec computes and name the task that the spec has
// there.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "names.hpp"
#include "shape.hpp"
#include "twin/pool.hpp"

namespace ctlpool::model {

class PoolTracker {
 public:
  /// Why the trace is not a behaviour of the spec. After one, only begin() may be called.
  using Objection = std::optional<std::string>;

  static constexpr spec::Small most_threads = 8;

  void begin(const PoolShape& shape);
  [[nodiscard]] Objection step(unsigned thread, std::string_view action, std::uint64_t value);
  [[nodiscard]] Objection name(unsigned thread, std::string_view verb, std::uint64_t task);
  /// Whether that action would go on with what the thread is doing, and not begin a new call.
  [[nodiscard]] bool continues(unsigned thread, std::string_view action) const;
  /// The pool has been destroyed, so nothing may be left half done.
  [[nodiscard]] Objection finish() const;

 private:
  /// The spec's threads that one real thread is playing, innermost last. A task or a hook that
  /// calls the pool is, to the spec, one more client.
  using Roles = spec::Sequence<spec::Small, most_threads + 1>;

  [[nodiscard]] const spec::Rule* choose_rule(Roles& roles, std::string_view action,
                                              std::uint64_t value) const;
  [[nodiscard]] spec::Small free_place() const;
  [[nodiscard]] std::string expected_of(spec::Small role) const;

  spec::Constants constants_;
  bool names_tasks_ = true;
  TaskNames names_;
  spec::State state_;
  std::array<Roles, most_threads> roles_;
};

struct Trace {
  struct Event {
    unsigned thread;
    std::string_view action;  ///< Or the verb, if `value` is a task's name.
    std::uint64_t value;
    bool is_name = false;
  };

  PoolShape shape;
  std::vector<Event> events;
};

/// From now on, `tap` is shown each trace that the spec has followed to its end.
void tap_traces(std::function<void(const Trace&)> tap);

}  // namespace ctlpool::model
